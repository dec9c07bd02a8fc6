"""Filters the results of a native function without replacing the function object.

The program can still pickle it, hash it and step over it in a debugger. Only its vectorcall slot
changes, to the C function in result_filters.h.
"""

from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType
from typing import Any

from framemeter.instrumentation import errors, native

# A filter returns this to have the function called again, with the same arguments.
REPEAT = object()


def install_filter(
    function: object, filter_result: Callable[[Any], object]
) -> Callable[[], None] | None:
    """Returns the undo function, or None where `function` cannot be filtered in place."""
    if not native.COMPILED or type(function) is not BuiltinFunctionType:
        return None
    if not start_filtering(function, partial(apply_filter, filter_result), REPEAT):  # type: ignore[name-defined]  # noqa: F821
        return None
    return partial(_remove_filter, function)


def apply_filter(filter_result: Callable[[Any], object], result: object) -> object:
    try:
        return native.call_with_headroom(filter_result, (result,))
    except Exception as error:
        errors.handle_error(error)
        return result


def _remove_filter(function: object) -> None:
    stop_filtering(function)  # type: ignore[name-defined]  # noqa: F821 (in the .pxd)
