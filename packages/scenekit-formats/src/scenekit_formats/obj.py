"""Wavefront OBJ, with its materials and textures in files beside it. It is y up: our (x, y, z) is (x, z, -y)."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scenekit.atomic import plain_name, write_bytes
from scenekit.export.building import room_nodes
from scenekit.export.model import credits_of, rgba, write_texture
from scenekit.export.names import Names
from scenekit.scene import Scene


def write_obj(scenes: Iterable[Scene], path: Path) -> None:
    """An object for the floor, the walls and each piece, and within it a group for each part."""
    rooms, text, names = list(scenes), io.StringIO(), Names()
    library, materials, counts = (
        f"{plain_name(path.stem)}.mtl",
        dict[tuple[str, bytes | None], str](),
        np.ones(3, dtype=int),
    )
    text.writelines(f"# {' '.join(credit.replace(chr(92), '/').split())}\n" for credit in credits_of(rooms))
    text.write(f"mtllib {library}\n")
    for room in room_nodes(rooms):
        for node in room.children:
            text.write(f"o {names(f'{room.name}/' * (len(rooms) > 1) + node.name)}\n")
            for leaf, mesh in node.leaves():
                normals, normal = np.unique(mesh.corner_normals().reshape(-1, 3).round(3), axis=0, return_inverse=True)
                material = materials.setdefault((leaf.color, mesh.texture), f"material-{len(materials) + 1}")
                text.write(f"g {names(leaf.name)}\nusemtl {material}\n")
                for word, rows in (("v", mesh.vertices + room.position), ("vn", normals)):
                    text.write(
                        f"{word} %.5f %.5f %.5f\n" * len(rows) % tuple((rows[:, [0, 2, 1]] * (1, 1, -1) + 0.0).ravel())
                    )
                columns, corner = [mesh.faces.ravel() + counts[0], normal.ravel() + counts[2]], " %d//%d"
                if mesh.uv is not None:
                    text.write("vt %.5f %.5f\n" * len(mesh.uv) % tuple(mesh.uv.ravel()))
                    columns, corner = [columns[0], mesh.faces.ravel() + counts[1], columns[1]], " %d/%d/%d"
                text.write(f"f{corner * 3}\n" * len(mesh.faces) % tuple(np.column_stack(columns).ravel().tolist()))
                counts += len(mesh.vertices), 0 if mesh.uv is None else len(mesh.uv), len(normals)
    lines = []
    for (color, texture), name in materials.items():
        *rgb, opacity = rgba("#ffffff" if texture else color).round(4)
        lines += [f"newmtl {name}", "Kd {} {} {}".format(*rgb), "Ks 0.04 0.04 0.04", "Ns 60", f"d {opacity}", "illum 2"]
        lines += [f"map_Kd {write_texture(texture, path)}"] if texture else []
    write_bytes(path.with_name(library), "\n".join([*lines, ""]).encode())
    write_bytes(path, text.getvalue().encode(errors="replace"))
