"""The primitives of the hot path. Compiled modules get the C versions in native.pxd instead."""

from array import array

from framemeter.instrumentation.unpatched import thread, time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COMPILED = False
read_ticks = time.perf_counter_ns
get_address = id
truncate_to_int = int
get_thread_ident = thread.get_ident
# Any number that identifies the calling thread. Compiled, it is quicker to read than the ident.
get_thread_token = thread.get_ident
# Compiled, whether the program is so near the recursion limit that a hook could exceed it.
is_near_recursion_limit = bool


def call_with_headroom(function: Any, arguments: tuple[object, ...]) -> Any:
    """Calls `function`. Compiled, it raises the thread's recursion limit for the call."""
    return function(*arguments)


def get_clock_name() -> bytes:
    return b"perf_counter"


def view_as_int64(buffer: Any) -> Any:
    """Compiled, returns a C pointer, so the caller must keep `buffer` alive and not resize it."""
    return buffer


view_as_uint32 = view_as_double = view_as_int64


def pack_int64(values: list[int], start: int, end: int) -> bytes:
    return array("q", values[start:end]).tobytes()


def pack_uint32(values: memoryview, count: int) -> bytes:
    return values[:count].tobytes()
