"""Calls the interpreter's C API through ctypes."""

import ctypes
from typing import Any

missing_functions: list[str] = []


def load_function(name: str, result_type: Any, *argument_types: Any) -> Any:
    """Returns the C function `name`. If it is missing, the result does nothing and returns 0."""
    try:
        return ctypes.PYFUNCTYPE(result_type, *argument_types)((name, ctypes.pythonapi))
    except AttributeError:
        missing_functions.append(name)
        return lambda *arguments: 0


_POINTER = ctypes.c_void_p
get_interpreter_state = load_function("PyInterpreterState_Get", _POINTER)
get_thread_state = load_function("PyThreadState_Get", _POINTER)
get_first_thread_state = load_function("PyInterpreterState_ThreadHead", _POINTER, _POINTER)
get_next_thread_state = load_function("PyThreadState_Next", _POINTER, _POINTER)
get_thread_frame = load_function("PyThreadState_GetFrame", ctypes.py_object, _POINTER)
# Afterwards the thread fires no events, so no debugger or profiler callback runs on it.
suspend_tracing = load_function("PyThreadState_EnterTracing", None, _POINTER)
# Adds a reference that is never released, for an object whose address C code may keep.
keep_alive = load_function("Py_IncRef", None, ctypes.py_object)
