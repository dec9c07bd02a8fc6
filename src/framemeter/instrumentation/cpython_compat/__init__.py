"""Everything that depends on the version of CPython: struct offsets, opcodes and private APIs.

Nothing here raises because the interpreter has changed. Each part tests itself and falls back, and
`self_test` lists what is disabled. This module has the private Python APIs. `import framemeter`
loads it, so it imports only what the interpreter has loaded already.
"""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, FunctionType
    from typing import Any

# Features that use fixed offsets into the interpreter's structs run only on these versions.
KNOWN_VERSIONS = ((3, 14), (3, 15))
IS_KNOWN_VERSION = sys.implementation.name == "cpython" and sys.version_info[:2] in KNOWN_VERSIONS
FREE_THREADED = "free-threading" in sys.version

IMPORTLIB_FILE_PREFIX = "<frozen importlib"
# The type that wraps the value of a `yield` in an async generator, unlike that of an `await`.
ASYNC_YIELD_TYPE_NAME = "async_generator_wrapped_value"
# The attribute in which a `pathlib.PurePath` stores its constructor's arguments.
PATH_SEGMENTS_ATTRIBUTE = "_raw_paths"

_get_attribute = object.__getattribute__  # bypasses a subclass of threading.Thread


def _import_private(module_name: str, name: str, public_module_name: str) -> Any:
    """Returns `name` from a preloaded private module, or else from its slower public wrapper."""
    value = getattr(sys.modules.get(module_name), name, None)
    return value or getattr(__import__(public_module_name, fromlist=[name]), name)


create_weak_reference = _import_private("_weakref", "ref", "weakref")


def load_builtin_module(name: str) -> object:
    """Returns a new instance of a built-in module, which is not in `sys.modules`."""
    importer = _import_private("_frozen_importlib", "BuiltinImporter", "importlib.machinery")
    create_module = _import_private("_frozen_importlib", "module_from_spec", "importlib.util")
    module = create_module(importer.find_spec(name))
    importer.exec_module(module)
    return module


def is_main_interpreter() -> bool:
    """Returns False if that is unknown, since the fallback for subinterpreters is always safe."""
    return bool(getattr(_thread, "_is_main_interpreter", bool)())


def ignore_extension_modules(package_directory: str) -> None:
    """Makes this interpreter import the sources of the compiled modules in a package tree."""
    from importlib.machinery import EXTENSION_SUFFIXES, FileFinder, SourceFileLoader

    for directory, _, file_names in os.walk(package_directory):
        if any(name.endswith(tuple(EXTENSION_SUFFIXES)) for name in file_names):
            sys.path_importer_cache[directory] = FileFinder(directory, (SourceFileLoader, [".py"]))


def is_module_initializing(name: str) -> bool:
    """Whether the module is in `sys.modules` but its import has not finished."""
    return getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False)


def find_import_function() -> FunctionType | None:
    """Returns the Python function that runs for the first import of each module, or None."""
    function = getattr(sys.modules.get("_frozen_importlib"), "_find_and_load", None)
    code = getattr(function, "__code__", None)
    return function if code and code.co_varnames[:1] == ("name",) else None


def get_imported_name(frame: FrameType) -> str:
    """Returns the name of the module that a frame of the import function is importing."""
    name: str = frame.f_locals["name"]
    return name


def get_main_thread_ident(thread_module: object) -> int | None:
    get_ident: Callable[[], int] | None = getattr(thread_module, "_get_main_thread_ident", None)
    return get_ident() if get_ident else None


def get_thread_name(ident: int) -> str | None:
    """Returns the name of a running `threading.Thread`, or None.

    `threading.current_thread` would add a dummy thread to the program's list of threads.
    """
    try:
        # One expression, so that the program's Thread cannot lose its last reference here.
        name = _get_attribute(sys.modules["threading"]._active[ident], "_name")
    except KeyError, AttributeError:
        return None
    return name if type(name) is str else None


def get_starting_thread_name() -> str | None:
    """Returns the name of the calling `threading.Thread`, before it is listed as running."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
    if frame.f_code.co_qualname != "Thread._bootstrap":
        return None
    try:
        name = _get_attribute(frame.f_locals.get("self"), "_name")
    except AttributeError:
        return None
    return name if type(name) is str else None


def start_daemon_thread(thread_module: Any, function: Callable[[], object]) -> ThreadHandle:
    """Runs `function` on a thread that `threading` does not list, with no other Python frame."""
    try:
        handle: ThreadHandle = thread_module.start_joinable_thread(function, daemon=True)
    except AttributeError, TypeError:
        handle = ThreadHandle(thread_module, function)
    return handle


class ThreadHandle:
    """The fallback for the handle of `_thread.start_joinable_thread`."""

    def __init__(self, thread_module: Any, function: Callable[[], object]) -> None:
        self._running_lock = thread_module.allocate_lock()
        self._running_lock.acquire()
        self.ident: int = thread_module.start_new_thread(self._run_function, (function,))

    def _run_function(self, function: Callable[[], object]) -> None:
        try:
            function()
        finally:
            self._running_lock.release()

    def join(self) -> None:
        with self._running_lock:
            pass
