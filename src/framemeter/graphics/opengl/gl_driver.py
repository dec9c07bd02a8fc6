"""Finds the current OpenGL context, and calls its driver without passing any trampoline."""

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from framemeter.instrumentation.trampolines import PROTOTYPE, NativeFunction

# A library, its function that returns the current context, and its function that resolves names.
_WINDOW_SYSTEMS = {
    "win32": [("opengl32.dll", "wglGetCurrentContext", "wglGetProcAddress")],
    "darwin": [("/System/Library/Frameworks/OpenGL.framework/OpenGL", "CGLGetCurrentContext", "")],
}.get(
    sys.platform,
    [
        ("libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"),
        ("libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"),
        ("libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"),
    ],
)
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")

RENDERER = 0x1F01
VERSION = 0x1F02
EXTENSIONS = 0x1F03
NUM_EXTENSIONS = 0x821D


def get_pointer_value(pointer: object) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0  # type: ignore[arg-type]


class WindowSystem(NamedTuple):
    library: ctypes.CDLL
    context_getter: NativeFunction
    loader_name: str

    def find_function_address(self, name: str) -> int:
        address = None
        if self.loader_name:
            load = PROTOTYPE(ctypes.c_void_p, ctypes.c_char_p)((self.loader_name, self.library))
            address = load(name.encode())
        return address or get_pointer_value(getattr(self.library, name, None))


class CurrentContext(NamedTuple):
    system: WindowSystem
    handle: int


_systems: dict[str, WindowSystem] = {}


def get_current_context() -> CurrentContext | None:
    """Return this thread's current context, or None if it has none."""
    for file, getter_name, loader_name in _WINDOW_SYSTEMS:
        if file not in _systems:
            try:
                # Only a library that the program has loaded can have a context.
                library = ctypes.CDLL(file, getattr(os, "RTLD_NOLOAD", 0))
            except OSError:
                continue
            getter_address = get_pointer_value(getattr(library, getter_name))
            _systems[file] = WindowSystem(library, NativeFunction(getter_address, "p"), loader_name)
        if handle := _systems[file].context_getter.call_target(()):
            return CurrentContext(_systems[file], handle)
    return None


class GLDriver:
    """The functions of one context, which must be current whenever they are called."""

    def __init__(self, system: WindowSystem) -> None:
        self._system = system

    def load_function(self, name: str, signature: str) -> Callable[..., int]:
        call = NativeFunction(
            self._system.find_function_address(name), signature, holds_gil=False
        ).call_target
        return lambda *arguments: call(arguments)

    def get_string(self, parameter: int) -> str:
        address = self.load_function("glGetString", "pu")(parameter)
        return ctypes.string_at(address).decode(errors="replace") if address else ""

    def get_integers(self, parameter: int, count: int = 1) -> list[int]:
        values = (ctypes.c_int * count)()
        self.load_function("glGetIntegerv", "vup")(parameter, ctypes.addressof(values))
        return list(values)

    @functools.cached_property
    def renderer(self) -> str:
        return self.get_string(RENDERER)

    @property
    def is_software(self) -> bool:
        return any(word in self.renderer.lower() for word in _SOFTWARE_RENDERERS)

    def has_feature(self, version: str, extension: str) -> bool:
        """Whether this is desktop OpenGL of at least `version`, or has `extension`."""
        driver_version = self.get_string(VERSION)
        if not driver_version[:1].isdigit():
            return False
        if driver_version[:3] >= version:
            return True
        if driver_version < "3":
            return extension in self.get_string(EXTENSIONS).split()
        get_string_at = self.load_function("glGetStringi", "puu")
        names = (
            get_string_at(EXTENSIONS, index)
            for index in range(self.get_integers(NUM_EXTENSIONS)[0])
        )
        return extension.encode() in map(ctypes.string_at, names)
