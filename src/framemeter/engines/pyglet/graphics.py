"""Hooks the ctypes functions through which pyglet calls OpenGL."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from framemeter.graphics.connection import SessionGetter
from framemeter.graphics.opengl import ctypes_binding
from framemeter.graphics.opengl.ctypes_binding import CtypesBinding, FunctionListener
from framemeter.graphics.wrappers import call_after
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.instrumentation.patcher import Patcher


def _wrap_linker(patcher: Patcher, module: Any, listener: FunctionListener) -> None:
    # Every function passes through this as it is linked, which on Windows is at its first call.
    call_after(
        patcher, module, "decorate_function", lambda _, function, name: listener(name, function)
    )


def _list_linked() -> Iterator[tuple[str, object]]:
    contexts = [window.context for window in getattr(sys.modules.get("pyglet.app"), "windows", ())]
    prefixes = ("pyglet.gl.", "pyglet.graphics.api.gl.")
    for name, value in ctypes_binding.list_gl_attributes(prefixes, contexts):
        yield name, getattr(value, "func", value)


BINDINGS = [
    CtypesBinding(f"pyglet.{name}", _wrap_linker, _list_linked)
    for name in (
        *("gl.lib_glx", "gl.lib_wgl", "gl.lib_agl"),  # pyglet 2
        *("libs.linux.glx.lib_glx", "libs.win32.lib_wgl", "libs.darwin.lib_agl"),  # pyglet 3
    )
]


def install_hooks(get_session: SessionGetter) -> None:
    def hook_binding(binding: CtypesBinding, module_name: str) -> None:
        get_session().opengl.hook_ctypes_functions(binding)

    ctypes_binding.record_import_location("pyglet")
    if getattr(sys.modules["pyglet"], "version", "").startswith("3"):
        get_session().library_names.append("pyglet 3")
    for binding in BINDINGS:
        when_imported(binding.module_name, partial(hook_binding, binding))
