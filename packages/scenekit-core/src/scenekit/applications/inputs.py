"""Checking scenes against what a method knows."""

from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.intake import typed
from scenekit.methods import Method, require_layouts
from scenekit.scene import Scene
from scenekit.sources import Source, load, place_of

MOST_PIECES = 200


def one_scene(source: Source) -> Scene:
    first, *others = load(source)
    if others:
        raise SceneKitError(f"{place_of(source, first)}holds {1 + len(others)} scenes; give one")
    return first


def checked(scene: Scene, method: Method, room_type: str | None, where: str, all_known: bool) -> Scene:
    """A furnished scene with its room type settled. With `all_known`, the weights must know every category."""
    require_layouts(method.run.method)
    known = method.vocabulary.categories
    if not 0 < len(scene.objects) <= MOST_PIECES:
        raise SceneKitError(f"{where}has {len(scene.objects)} objects, and this needs from 1 to {MOST_PIECES}")
    strange = [piece for piece in scene.objects if piece.category not in known]
    if strange and (all_known or len(strange) == len(scene.objects)):
        name = strange[0].category
        raise SceneKitError(f"{where}{strange[0].id}: the weights know no {quoted(name)}; {suggestion(name, known)}")
    return typed(scene.changed(notes=()), method.vocabulary, room_type, where)


def batches(scenes: list[Scene], size: int = 128) -> list[list[tuple[int, Scene]]]:
    numbered = list(enumerate(scenes))
    return [numbered[start : start + size] for start in range(0, len(scenes), size)]
