"""Reads another thread's Python stack, in this interpreter only.

`sys._current_frames` corrupts memory when a subinterpreter is running. Holding its frames would
also keep the program's locals alive, and so run their finalizers on the reading thread. Here one
chain of native iterators does the whole walk: no bytecode runs during it, so the GIL is not
released, no thread state is freed, and no frame outlives the walk.
"""

from itertools import accumulate, chain, islice, repeat, takewhile
from operator import attrgetter
from types import CodeType

from framemeter.instrumentation.cpython_compat import c_api

MAX_FRAMES = 2000
IS_SUPPORTED = not c_api.missing_functions

# A frame's code, instruction offset and line. Creating a named tuple would run bytecode.
type FramePosition = tuple[CodeType, int, int | None]

_interpreter_state = c_api.get_interpreter_state()
_get_position = attrgetter("f_code", "f_lasti", "f_lineno")


def read_stack(thread_state: int) -> list[FramePosition]:
    """Returns the frames innermost first, or none if the thread has ended. It needs the GIL."""
    if not IS_SUPPORTED:
        return []
    first_state = map(c_api.get_first_thread_state, [_interpreter_state])
    # `accumulate` passes a second argument, which ctypes allows for a cdecl function.
    states = accumulate(chain(first_state, repeat(None)), c_api.get_next_thread_state)
    # `thread_state` is dereferenced only if the interpreter still lists it.
    innermost = map(c_api.get_thread_frame, filter(thread_state.__eq__, takewhile(bool, states)))
    links = chain(islice(innermost, 1), repeat("f_back"))
    try:
        # `islice` has the only reference to the iterator that holds a frame, and drops it itself.
        frames = islice(takewhile(bool, accumulate(links, getattr)), MAX_FRAMES)
        return list(map(_get_position, frames))
    except ValueError, AttributeError:
        return []  # the thread has no Python frame, or is not listed
