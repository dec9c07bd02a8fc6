"""Hooks the ctypes functions, or the C dispatcher, through which PyOpenGL calls OpenGL."""

import sys
from collections.abc import Iterator
from typing import Any

from framemeter.graphics.connection import SessionGetter
from framemeter.graphics.opengl import ctypes_binding
from framemeter.graphics.opengl.ctypes_binding import CFunction, CtypesBinding, FunctionListener
from framemeter.graphics.wrappers import Method, call_after
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.instrumentation.patcher import Patcher


def _wrap_linker(patcher: Patcher, module: Any, listener: FunctionListener) -> None:
    def on_linked(_: object, platform: object, function: Any, *extra: Any, **keywords: Any) -> None:
        listener(function.__name__, function)

    call_after(patcher, module.BasePlatform, "errorChecking", on_linked)
    call_after(patcher, module._NullFunctionPointer, "load", _remember_placeholder)


def _remember_placeholder(function: Any, placeholder: object) -> None:
    """A placeholder's class caches its function's `__call__`, which the GL filter must update."""
    if isinstance(function, CFunction):
        function._framemeter_placeholder_class = type(placeholder)


def _list_linked() -> Iterator[tuple[str, object]]:
    for name, value in ctypes_binding.list_gl_attributes(("OpenGL.GL", "OpenGL.raw.GL")):
        while hasattr(value, "wrappedOperation") or hasattr(value, "baseFunction"):
            inner = getattr(value, "wrappedOperation", None)
            value = value.baseFunction if inner is None else inner  # bool(inner) would link it
        if isinstance(value, CFunction):
            yield name, value
        elif vars(type(value)).get("__call__") is not None:
            call = type(value).__call__
            function = getattr(getattr(call, "original_call", call), "__self__", None)
            _remember_placeholder(function, value)
            yield name, function


BINDING = CtypesBinding(
    "OpenGL.platform.baseplatform", _wrap_linker, _list_linked, is_low_level=True
)


def install_hooks(get_session: SessionGetter) -> None:
    def wrap_resolve(resolve: Method) -> Method:
        def resolve_to_trampoline(name: str, *extra: Any) -> Any:
            address = resolve(name, *extra)
            return address and get_session().opengl.pointers.get_call_address(name, address)

        return resolve_to_trampoline

    def hook_dispatcher(module_name: str) -> None:
        # From version 4, PyOpenGL-accelerate's C code keeps the addresses that this function finds.
        get_session().patcher.wrap_function(sys.modules[module_name], "resolve", wrap_resolve)

    ctypes_binding.record_import_location("OpenGL")
    when_imported(
        BINDING.module_name, lambda _: get_session().opengl.hook_ctypes_functions(BINDING)
    )
    when_imported("OpenGL._dispatch.support", hook_dispatcher)
