"""Files to and from the page. The page sends contents, and never names a path on this machine."""

import io
import tempfile
import zipfile
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image, ImageOps

import scenekit
from scenekit import Scene, SceneKitError
from scenekit.atomic import plain_name

_LARGEST_PICTURE = 2048


def uploaded_scenes(name: str, content: bytes, units: str | None = None) -> list[Scene]:
    """A scene's meshes are in another file, which does not come with it, so its pieces lose their shapes."""
    with tempfile.TemporaryDirectory() as folder:
        # Some readers look beside their file and beside its folder.
        path = Path(folder, "upload", PureWindowsPath(name).name or "plan")
        path.parent.mkdir()
        path.write_bytes(content)
        try:
            return [scenekit.with_shapes(scene, "none") for scene in scenekit.load(path, units=units)]
        except SceneKitError as error:
            raise SceneKitError(str(error).replace(str(path), name)) from None


def uploaded_picture(name: str, content: bytes) -> np.ndarray:
    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP", "GIF", "BMP")))
        image.thumbnail((_LARGEST_PICTURE,) * 2)
    except (OSError, ValueError, Image.DecompressionBombError):
        raise SceneKitError(f"{name}: is not a picture that can be read; use a PNG or a JPEG") from None
    return np.array(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")))


def exported(rooms: Sequence[Scene], suffix: str) -> tuple[str, bytes]:
    """A file's name and contents; a zip, where the format takes several files."""
    stem = plain_name(rooms[0].flat or rooms[0].id)
    with tempfile.TemporaryDirectory() as folder:
        scenekit.save(rooms, Path(folder, stem + scenekit.plugins().exporters[suffix].name))
        first, *others = sorted(Path(folder).iterdir())
        if not others:
            return first.name, first.read_bytes()
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for file in (first, *others):
                archive.write(file, file.name)
    return f"{stem}{suffix}.zip", content.getvalue()


def free_path(stem: str, suffix: str) -> Path:
    """In the working directory, and not yet any file's name."""
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(path for name in names if not (path := Path(plain_name(name) + suffix).absolute()).exists())
