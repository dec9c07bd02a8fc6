"""The built-in engines. Each has a directory in this package, whose parts are found by file name.

    adapter.py          `adapter`, an `EngineAdapter`
    overlay.py          the overlay backend that the adapter names
    inspections.py      `register_inspectors(detection)`, for the inspected calls
    graphics.py         `install_hooks(get_session)`, which hooks the graphics API
    advice.py, graphics_advice.py    fixes for findings, used when a capture is read

Every part is optional. This module imports nothing of the recorder, so readers may use it.
"""

import importlib
from collections.abc import Iterator
from types import ModuleType

# For each directory, the module whose import by the program installs the directory's parts.
# An engine comes after those that it is built on, or that its games use for sound or input:
# a capture is labelled with the last engine in this order that the program uses.
TRIGGER_MODULES = {
    "pyopengl": "OpenGL",
    "moderngl": "moderngl",
    "rendercanvas": "rendercanvas",
    "pygame": "pygame",
    "glfw": "glfw",
    "pyglet": "pyglet",
    "raylib": "raylib",
    "pyxel": "pyxel",
    "panda3d": "panda3d.core",
    "wgpu": "wgpu",
    "moderngl_window": "moderngl_window",
    "arcade": "arcade",
    "ursina": "ursina",
    "pygfx": "pygfx",
}
# Graphics libraries that have no main loop of their own to label a capture with.
_LIBRARIES = ("pyopengl", "moderngl", "rendercanvas")
ENGINE_NAMES = tuple(name.replace("_", "-") for name in TRIGGER_MODULES if name not in _LIBRARIES)
DISTRIBUTIONS = ("pygame-ce", *ENGINE_NAMES)


def import_part(directory: str, part_name: str) -> ModuleType | None:
    """Import the module `part_name` of an engine's `directory`. Return None if there is none."""
    module_name = f"{__package__}.{directory}.{part_name}"
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if error.name != module_name:
            raise
        return None


def import_parts(part_name: str) -> Iterator[ModuleType]:
    """Import the module `part_name` of every engine that has one."""
    for directory in TRIGGER_MODULES:
        if part := import_part(directory, part_name):
            yield part
