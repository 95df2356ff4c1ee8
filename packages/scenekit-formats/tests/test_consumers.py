"""Each export, read back by a program that people open it with."""

import math

import mujoco
import numpy as np
import pytest
import trimesh
from pxr import Usd, UsdGeom, UsdSemantics, UsdValidation

import scenekit

ODD = "../a \"b\" <c>&'d'\n# é"


@pytest.fixture(scope="module")
def scene(make_scene):
    """A bed against the east wall, facing west, so its headboard is at high x."""
    rows = ("bed", "double_bed", 3.95, 2, 1.6, 2.1, 1.1, -math.pi / 2), (ODD, "nightstand", 1, 1, 0.5, 0.4, 0.5, 0)
    door = {"kind": "door", "from": [0.2, 4], "to": [1.1, 4]}
    return scenekit.with_shapes(make_scene(*rows, openings=[door]).changed(id=ODD))


def check_bed(points):
    assert np.allclose([points.min(axis=0), points.max(axis=0)], [(2.9, 1.2, 0), (5, 2.8, 1.1)], atol=0.005)
    assert points[points[:, 2] > 1, 0].min() > 4.5


def test_obj_in_trimesh(scene, tmp_path):
    (path,) = scenekit.save(scene, tmp_path / "my room.obj")
    loaded = trimesh.load_scene(path, split_objects=True)
    bed = [mesh for name, mesh in loaded.geometry.items() if name.startswith("bed")]
    check_bed(np.concatenate([mesh.vertices for mesh in bed])[:, [0, 2, 1]] * (1, -1, 1))
    assert len({tuple(mesh.visual.material.main_color) for mesh in bed}) > 1
    assert {line.split()[0] for line in path.read_text().splitlines()} == {"mtllib", "o", "g", "usemtl", "v", "vn", "f"}
    assert sorted(each.suffix for each in tmp_path.iterdir()) == [".mtl", ".obj"]


def test_usd_passes_the_validators(scene, tmp_path):
    stage = Usd.Stage.Open(str(scenekit.save(scene, tmp_path / "room.usda")[0]))
    context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
    assert [error.GetMessage() for error in context.Validate(stage)] == []
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", 1)
    prims = {prim.GetDisplayName(): prim for prim in stage.Traverse()}
    assert list(UsdSemantics.LabelsAPI(prims["bed"], "class").GetLabelsAttr().Get()) == ["double_bed"]
    assert ODD.replace("\n", " ") in prims
    meshes = [UsdGeom.Mesh(prim) for prim in Usd.PrimRange(prims["bed"]) if prim.IsA(UsdGeom.Mesh)]
    moved = [(mesh.GetPointsAttr().Get(), np.array(mesh.ComputeLocalToWorldTransform(0))) for mesh in meshes]
    check_bed(np.concatenate([np.array(points) @ matrix[:3, :3] + matrix[3, :3] for points, matrix in moved]))


def simulated(scene, path):
    """The model, its first state, and how far each body has moved after two seconds."""
    model = mujoco.MjModel.from_xml_path(str(scenekit.save(scene, path)[0]))
    first, last = mujoco.MjData(model), mujoco.MjData(model)
    mujoco.mj_forward(model, first)
    mujoco.mj_step(model, last, round(2 / model.opt.timestep))
    return model, first, np.linalg.norm(last.xpos - first.xpos, axis=1)


def test_mjcf_in_mujoco(scene, tmp_path):
    model, data, moved = simulated(scene, tmp_path / "room.xml")
    bed, points = model.body("bed"), []
    for geom in np.flatnonzero((model.geom_bodyid == bed.id) & (model.geom_group == 2)):
        mesh = model.mesh(model.geom_dataid[geom])
        own = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        points.append(own @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom])
    check_bed(np.concatenate(points))
    assert 40 < bed.mass[0] < 150 and model.njnt == 2 and moved.max() < 0.002


def test_a_ray_passes_under_a_table_and_through_a_doorway(make_scene, tmp_path):
    door = {"kind": "door", "from": [2, 4], "to": [3, 4]}
    room = make_scene(("table", "desk", 2.5, 2, 1.6, 0.7, 0.75, 0), openings=[door])
    model, data, _ = simulated(room, tmp_path / "room.xml")

    def reach(start, way):
        solid = np.array([0, 0, 0, 1, 0, 0], np.uint8)
        return mujoco.mj_ray(
            model, data, np.array(start, float), np.array(way, float), solid, 1, -1, np.zeros(1, np.int32)
        )

    assert reach((2.5, 1, 0.15), (0, 1, 0)) == -1
    assert reach((2.5, 2, 2), (0, 0, -1)) == pytest.approx(1.25, abs=0.01)
    assert reach((0.5, 1, 1), (0, 1, 0)) == pytest.approx(3)


def test_furnished_rooms_stand_still(rooms, tmp_path):
    assert max(simulated(room, tmp_path / "room.xml")[2].max() for room in rooms[:4]) < 0.01
