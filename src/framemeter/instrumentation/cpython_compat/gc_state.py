"""Finds the garbage collector's count of young objects in the interpreter's memory."""

import ctypes
import gc

from framemeter.instrumentation import memory
from framemeter.instrumentation.cpython_compat import FREE_THREADED, c_api

# PyInterpreterState has the generations after about 8 KB of other fields.
_SEARCH_BYTES = 16_384
# A collection or another thread can change the count during one attempt.
_SEARCH_ATTEMPTS = 5


class Generation(ctypes.Structure):
    """CPython's `struct gc_generation`."""

    _fields_ = (
        ("next", ctypes.c_size_t),
        ("previous", ctypes.c_size_t),
        ("threshold", ctypes.c_int),
        ("count", ctypes.c_int),
    )


def find_young_generation() -> Generation | None:
    """Identifies the struct by the values that `gc` reports, since its offset varies by version."""
    attempts = (_search_interpreter_state() for _ in range(_SEARCH_ATTEMPTS))
    return None if FREE_THREADED else next(filter(None, attempts), None)


def _search_interpreter_state() -> Generation | None:
    address = c_api.get_interpreter_state()
    data = memory.read_memory(address, _SEARCH_BYTES) or b""
    young_threshold, old_threshold, *_ = gc.get_threshold()
    pattern, size = bytes(ctypes.c_int(young_threshold)), ctypes.sizeof(Generation)
    for offset in range(0, len(data) - 2 * size, memory.WORD_SIZE):
        if not data.startswith(pattern, offset + 2 * memory.WORD_SIZE):
            continue
        young, old = [Generation.from_address(address + offset + step) for step in (0, size)]
        if young.next and young.previous and old.next and old.threshold == old_threshold:
            # The tuple that `get_count` returns is itself counted.
            if abs(gc.get_count()[0] - young.count) <= 1:
                return young
    return None


young_generation = find_young_generation()
IS_SUPPORTED = FREE_THREADED or young_generation is not None
