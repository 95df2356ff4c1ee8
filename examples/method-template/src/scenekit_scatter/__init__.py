from collections.abc import Callable

from scenekit.hooks import MethodSpec, hookimpl

scenekit_hooks = 1


@hookimpl
def register_methods(register: Callable[[MethodSpec], None]) -> None:
    register(MethodSpec("scatter", "Each piece by itself, given the floor.", "scenekit_scatter.network:Scatter"))
