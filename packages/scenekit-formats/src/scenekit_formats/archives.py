"""Reading one member of a zip file, within a limit."""

import zipfile
import zlib
from pathlib import Path

from scenekit.errors import SceneKitError

MOST_BYTES = 64_000_000


def member(path: Path, name: str) -> bytes | None:
    """None if the archive has no such member."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(name) as file:
            content = file.read(MOST_BYTES + 1)
    except KeyError:
        return None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError):
        raise SceneKitError(f"{path}: is damaged, or is not a file of Sweet Home 3D") from None
    if len(content) > MOST_BYTES:
        raise SceneKitError(f"{path}: {name} unpacks to more than the limit of {MOST_BYTES // 10**6} MB")
    return content
