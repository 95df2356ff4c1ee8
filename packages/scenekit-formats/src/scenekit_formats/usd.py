"""USD, in metres and z up, with a semantic label on each piece and part."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Kind, Sdf, Usd, UsdGeom, UsdSemantics, UsdShade, Vt

from scenekit.atomic import write_bytes
from scenekit.export.building import room_nodes
from scenekit.export.model import Node, credits_of, rgba, write_texture
from scenekit.export.names import Names
from scenekit.geometry.meshes import Mesh
from scenekit.scene import Scene

_TYPES = Sdf.ValueTypeNames


def write_usd(scenes: Iterable[Scene], path: Path) -> None:
    rooms, writer = list(scenes), _Writer(path)
    writer.add_all(Sdf.Path("/World"), room_nodes(rooms), Names(""), "")
    if credits := credits_of(rooms):
        writer.stage.GetRootLayer().customLayerData = {"credits": _legible("; ".join(credits))}
    write_bytes(path, writer.stage.GetRootLayer().ExportToString().encode())


def _legible(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


class _Writer:
    """A prim's name must be an identifier, so the name as it was given is its display name."""

    def __init__(self, path: Path) -> None:
        self.path, self.stage, self.materials = path, Usd.Stage.CreateInMemory(), dict[tuple[str, bytes | None], Any]()
        UsdGeom.SetStageUpAxis(self.stage, UsdGeom.Tokens.z)
        UsdGeom.SetStageMetersPerUnit(self.stage, 1.0)
        self.stage.SetDefaultPrim(root := UsdGeom.Xform.Define(self.stage, "/World").GetPrim())
        Usd.ModelAPI(root).SetKind(Kind.Tokens.assembly)

    def add_all(self, parent: Any, nodes: Iterable[Node], names: Names, prefix: str) -> None:
        names("Looks")
        for node in nodes:
            path = parent.AppendChild(names(node.name.removeprefix(prefix)))
            shape = self._mesh(path, node.mesh, node.color) if node.mesh else UsdGeom.Xform.Define(self.stage, path)
            shape.GetPrim().SetDisplayName(_legible(node.name))
            if node.position.any():
                shape.AddTranslateOp().Set(Gf.Vec3d(*node.position.tolist()))
            if node.yaw:
                shape.AddRotateZOp().Set(float(np.degrees(node.yaw)))
            if (node.scale != 1).any():
                shape.AddScaleOp().Set(Gf.Vec3f(*node.scale.tolist()))
            if path.pathElementCount < 4:
                Usd.ModelAPI(shape.GetPrim()).SetKind(
                    Kind.Tokens.group if path.pathElementCount == 2 else Kind.Tokens.component
                )
            for key, taxonomy in (("category", "class"), ("label", "part")):
                if key in node.about:
                    UsdSemantics.LabelsAPI.Apply(shape.GetPrim(), taxonomy).CreateLabelsAttr(
                        [_legible(node.about[key])]
                    )
            if "credit" in node.about:
                shape.GetPrim().SetCustomDataByKey("credit", _legible(node.about["credit"]))
            self.add_all(path, node.children, Names(""), f"{node.name}/")

    def _mesh(self, path: Any, mesh: Mesh, color: str) -> Any:
        shape, points = UsdGeom.Mesh.Define(self.stage, path), mesh.vertices.astype(np.float32)
        shape.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points))
        shape.CreateExtentAttr(Vt.Vec3fArray.FromNumpy(np.array([points.min(axis=0), points.max(axis=0)])))
        shape.CreateFaceVertexCountsAttr([3] * len(mesh.faces))
        shape.CreateFaceVertexIndicesAttr(mesh.faces.ravel().tolist())
        shape.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        shape.CreateNormalsAttr(
            Vt.Vec3fArray.FromNumpy(mesh.corner_normals().reshape(-1, 3).round(4).astype(np.float32))
        )
        shape.SetNormalsInterpolation(UsdGeom.Tokens.faceVarying)
        shape.CreateDisplayColorAttr([Gf.Vec3f(*rgba(color)[:3].tolist())])
        if mesh.uv is not None:
            coordinates = UsdGeom.PrimvarsAPI(shape).CreatePrimvar("st", _TYPES.TexCoord2fArray, UsdGeom.Tokens.vertex)
            coordinates.Set(Vt.Vec2fArray.FromNumpy(mesh.uv.astype(np.float32)))
        if (key := (color, mesh.texture)) not in self.materials:
            self.materials[key] = self._material(*key)
        UsdShade.MaterialBindingAPI.Apply(shape.GetPrim()).Bind(self.materials[key])
        return shape

    def _material(self, color: str, texture: bytes | None) -> Any:
        UsdGeom.Scope.Define(self.stage, "/World/Looks")
        material = UsdShade.Material.Define(self.stage, f"/World/Looks/material_{len(self.materials) + 1}")

        def shader(name: str, kind: str) -> Any:
            made = UsdShade.Shader.Define(self.stage, material.GetPath().AppendChild(name))
            made.CreateIdAttr(kind)
            return made

        surface, (*rgb, opacity) = shader("surface", "UsdPreviewSurface"), rgba(color).tolist()
        diffuse = surface.CreateInput("diffuseColor", _TYPES.Color3f)
        diffuse.Set(Gf.Vec3f(*rgb))
        surface.CreateInput("roughness", _TYPES.Float).Set(0.75)
        surface.CreateInput("opacity", _TYPES.Float).Set(opacity)
        material.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))
        if texture:
            reader, image = shader("coordinates", "UsdPrimvarReader_float2"), shader("texture", "UsdUVTexture")
            reader.CreateInput("varname", _TYPES.String).Set("st")
            image.CreateInput("file", _TYPES.Asset).Set(f"./{write_texture(texture, self.path)}")
            for wrap in ("wrapS", "wrapT"):
                image.CreateInput(wrap, _TYPES.Token).Set("repeat")
            image.CreateInput("st", _TYPES.Float2).ConnectToSource(reader.CreateOutput("result", _TYPES.Float2))
            diffuse.ConnectToSource(image.CreateOutput("rgb", _TYPES.Float3))
        return material
