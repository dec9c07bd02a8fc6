"""When the GL filter applies. The `redundant-state` detector's estimate follows the same rules."""

import sys

from framemeter.graphics.opengl.function_table import STATE_FUNCTIONS

# Creating a context takes longer than this.
NEW_CONTEXT_NS = 1_000_000
# These change OpenGL's state from C, where the filter cannot observe it.
NATIVE_GL_MODULES = (
    *("moderngl", "raylib", "panda3d.core", "imgui_bundle", "skia", "kivy", "vtkmodules"),
    *("PySide6", "PyQt6", "PyQt5", "mujoco", "pygame._sdl2.video"),
)

# Set by the filter, which the profiler does not import.
is_filter_enabled = False


def is_skippable(name: str, is_low_level: bool) -> bool:
    """An engine sets attributes once for each vertex array, so checking those would not pay."""
    return is_low_level or STATE_FUNCTIONS[name].method_name != "set_attribute"


def find_disabled_reason() -> str | None:
    for name in NATIVE_GL_MODULES:
        if name in sys.modules:
            return f"{name} may change OpenGL's state unseen"
    if getattr(sys.modules.get("OpenGL._dispatch"), "ACTIVE", False):
        return "PyOpenGL-accelerate makes its calls from C"
    flags = sys.modules.get("OpenGL._configflags")
    for flag in ("CONTEXT_CHECKING", "ERROR_LOGGING", "FULL_LOGGING"):
        if getattr(flags, flag, False):
            return f"OpenGL.{flag} hides PyOpenGL's functions"
    return None
