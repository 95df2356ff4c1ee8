"""Building and measuring part trees, for every shape back end and adapter."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from jaxtyping import Float

from scenekit.geometry import oriented
from scenekit.geometry.meshes import Mesh, cuboid, joined
from scenekit.geometry.oriented import Oriented
from scenekit.room import Room
from scenekit.scene import Part, Piece, Scene, Shape
from scenekit.scene_files import mesh_of


def part_boxes(parts: Sequence[Part]) -> Float[np.ndarray, "parts 9"]:
    return np.array([(*part.center, *part.size, *part.rotation) for part in parts]).reshape(-1, 9)


def box_fields(box: Oriented) -> dict[str, list[float]]:
    """A box as a part's `center`, `size` and `rotation`."""
    values = (np.round(box, 5) + 0.0).tolist()
    return {"center": values[:3], "size": [max(side, 1e-5) for side in values[3:6]], "rotation": values[6:]}


def upright(low: np.ndarray, high: np.ndarray) -> Oriented:
    return np.concatenate([(low + high) / 2, high - low, np.zeros(3)])


def leaf_part(
    label: str, mesh: Mesh, meshes: dict[str, Mesh], box: Oriented | None = None, **looks: str | None
) -> Part:
    """A leaf for a mesh in the piece's frame. It goes into `meshes` in its box's frame, so equal parts share one."""
    if box is None:
        box = upright(mesh.vertices.min(axis=0), mesh.vertices.max(axis=0))
    local = mesh.vertices - box[:3]
    own = mesh.at(local @ oriented.matrices(box[6:]) if box[6:].any() else local)
    meshes.setdefault(own.key, own)
    return Part.model_validate({"label": label, "mesh": own.key, **box_fields(box), **looks})


def parent_part(label: str, children: Sequence[Part]) -> Part:
    low, high = oriented.bounds(part_boxes(children))
    box = upright(low.min(axis=0), high.max(axis=0))
    return Part.model_validate({"label": label, "children": children, **box_fields(box)})


def single_part(category: str, mesh: Mesh, size: Sequence[float], meshes: dict[str, Mesh], **looks: str | None) -> Part:
    """A tree of one leaf: the mesh, stretched to fill a box of `size`."""
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    fitted = Mesh((mesh.vertices - (low + high) / 2) * (size / np.maximum(high - low, 1e-9)), mesh.faces)
    return parent_part(category, [leaf_part("body", fitted, meshes, None, **looks)])


def unit_mesh(scene: Scene, piece: Piece) -> Mesh:
    """All of a piece as one mesh, stretched to fill the cube ±1. With no shape, it is that cube."""
    if piece.shape is None:
        return cuboid((2, 2, 2))
    root = piece.shape.parts
    whole = joined([turned_mesh(leaf, scene.meshes).moved(leaf.center) for leaf in root.leaves()])
    return Mesh((whole.vertices - root.center) * 2 / root.size, whole.faces)


def turned_mesh(part: Part, meshes: Mapping[str, Mesh]) -> Mesh:
    """A leaf's mesh about its own centre, in the piece's axes."""
    mesh = mesh_of(meshes, part.mesh) if part.mesh else cuboid(part.size)
    if not any(part.rotation):
        return mesh
    return mesh.at(mesh.vertices @ oriented.matrices(np.array(part.rotation)).T)


def child_names(parent: Part) -> list[str]:
    """The children's labels, numbered where several are equal."""
    total, seen, names = Counter(child.label for child in parent.children), Counter[str](), []
    for child in parent.children:
        seen[child.label] += 1
        names.append(child.label + (f"-{seen[child.label]}" if total[child.label] > 1 else ""))
    return names


def named_parts(root: Part, path: str = "") -> Iterator[tuple[str, Part]]:
    """Every part under `root` with its path, as `base/leg-2`."""
    for name, child in zip(child_names(root), root.children, strict=True):
        yield path + name, child
        yield from named_parts(child, f"{path}{name}/")


def surface_points(root: Part, meshes: Mapping[str, Mesh] | None, count: int) -> Float[np.ndarray, "points 3"]:
    """The same evenly spread points each time, on the leaves' meshes, or without `meshes` on their boxes."""
    leaves = [leaf if meshes else leaf.model_copy(update={"mesh": None}) for leaf in root.leaves()]
    return spread_over(joined([turned_mesh(leaf, meshes or {}).moved(leaf.center) for leaf in leaves]), count)


def spread_over(mesh: Mesh, count: int) -> Float[np.ndarray, "points 3"]:
    triangles = mesh.vertices[mesh.faces]
    areas = np.linalg.norm(
        np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1
    ).cumsum()
    chosen = triangles[np.searchsorted(areas, (np.arange(count) + 0.5) / count * areas[-1])]
    return np.einsum("pk,pkd->pd", np.random.default_rng(0).dirichlet(np.ones(3), count), chosen)


def chamfer(a: Float[np.ndarray, "points 3"], b: Float[np.ndarray, "others 3"]) -> float:
    """The mean squared distance to the other cloud's nearest point, summed over both directions."""
    from scipy.spatial import KDTree

    return float(sum(np.mean(KDTree(one).query(other)[0] ** 2) for one, other in ((a, b), (b, a))))


def shape_scene(name: str, category: str, backend: str, root: Part, meshes: Mapping[str, Mesh]) -> Scene:
    """One shape on a small floor. Data sets of shapes are such scenes, so every command works on them."""
    half = max(*root.size[:2], 1.0)
    room = Room(floor=((-half, -half), (half, -half), (half, half), (-half, half)), height=max(root.size[2] + 0.1, 1))
    shape = Shape(backend=backend, parts=root)
    piece = Piece(id=category, category=category, center=(0, 0, root.size[2] / 2), size=root.size, shape=shape)
    return Scene(id=name, room=room, objects=(piece,)).with_meshes(meshes)
