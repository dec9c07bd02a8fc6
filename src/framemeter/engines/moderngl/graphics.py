"""Hooks the OpenGL function pointers inside moderngl's native context objects."""

import ctypes
import sys
from typing import Any

from framemeter.graphics.connection import SessionGetter
from framemeter.graphics.opengl.function_pointers import FunctionPointers, is_trampoline
from framemeter.graphics.wrappers import call_after
from framemeter.instrumentation import errors

_WORD_BYTES = ctypes.sizeof(ctypes.c_size_t)


def install_hooks(get_session: SessionGetter) -> None:
    session, module = get_session(), sys.modules["moderngl"]

    def on_created(result: tuple[Any, int], *arguments: object, **keywords: object) -> None:
        _hook_context(session.opengl.pointers, result[0])

    call_after(session.patcher, module.mgl, "create_context", on_created)
    existing_context = getattr(module._store.default_context, "mglo", None)
    if hasattr(existing_context, "_context"):
        _hook_context(session.opengl.pointers, existing_context)


def _hook_context(pointers: FunctionPointers, context: Any) -> None:
    # A pointer is recognized by its value, which is the address that the context's loader returns.
    word_count = type(context).__basicsize__ // _WORD_BYTES
    words = (ctypes.c_size_t * word_count).from_address(id(context))
    indices = {word: index for index, word in enumerate(words) if word}
    loader = context._context
    load_function = getattr(loader, "load_opengl_function", None) or loader.load
    for name in pointers.signatures:
        if (index := indices.get(load_function(name))) is not None:
            pointers.hook_pointer(name, id(context) + index * _WORD_BYTES, context, holds_gil=True)
    if not any(map(is_trampoline, words)):
        errors.warn_once("this build of moderngl hides its OpenGL calls, so draws are not counted")
