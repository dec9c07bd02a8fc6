"""The overlay backend for raylib, which embeds GLFW."""

import sys

from framemeter.engines.glfw.overlay import GlfwBackend


class RaylibBackend(GlfwBackend):
    def get_present_function(self) -> object:
        return sys.modules["raylib"].EndDrawing

    def find_function(self, name: str) -> int:
        raylib = sys.modules["raylib"]
        return int(raylib.ffi.cast("uintptr_t", raylib.ffi.addressof(raylib.rl, name)))

    def flush_draws(self) -> None:
        sys.modules["raylib"].rlDrawRenderBatchActive()
