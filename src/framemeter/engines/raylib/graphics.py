"""Hooks the OpenGL function pointers that raylib's loader, glad, exports."""

import ctypes
import sys

from framemeter.graphics.connection import SessionGetter
from framemeter.graphics.opengl.function_pointers import is_trampoline
from framemeter.graphics.opengl.gl_driver import get_pointer_value
from framemeter.instrumentation import errors
from framemeter.instrumentation.hook_list import FIRST
from framemeter.recorder.tracing import frame_hooks


def install_hooks(get_session: SessionGetter) -> None:
    library = ctypes.CDLL(sys.modules["raylib._raylib_cffi"].__file__)
    if not hasattr(library, "glad_glDrawArrays"):
        errors.warn_once("this build of raylib hides its OpenGL calls, so draws are not counted")
        return
    get_session().library_names.append("raylib")
    opengl, raylib = get_session().opengl, sys.modules["raylib"].rl
    draw_pointer = ctypes.c_size_t.in_dll(library, "glad_glDrawArrays")

    def hook_if_loaded(*present: object) -> None:
        # Each new window reloads the pointers.
        if draw_pointer.value and not is_trampoline(draw_pointer.value):
            for name in opengl.pointers.signatures:
                if symbol := getattr(library, f"glad_{name}", None):
                    opengl.pointers.hook_pointer(name, get_pointer_value(symbol), library)

    def flush_batch(*present: object) -> None:
        # EndDrawing starts with this call, but the frame's draws must be observed before it.
        if raylib.IsWindowReady():
            raylib.rlDrawRenderBatchActive()

    hook_if_loaded()
    frame_hooks.before_present.add(hook_if_loaded, FIRST)
    if opengl.has_observers:
        frame_hooks.before_present.add(flush_batch, FIRST)
