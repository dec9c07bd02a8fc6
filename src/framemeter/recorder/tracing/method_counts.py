"""Counts the calls of a native method without a `sys.monitoring` event.

An event for each of a thousand blits costs a game several percent, since every blit evicts the
CPU's caches. Instead, the method's descriptor points to a copy of its C definition that calls a
counting thunk. The descriptor and its type keep their identity.
"""

import ctypes
import functools
import sys

from framemeter.instrumentation import memory, trampolines
from framemeter.instrumentation.cpython_compat import FREE_THREADED, c_api
from framemeter.instrumentation.cpython_compat.method_definitions import (
    MethodDefinition,
    find_definition_pointer,
)
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing import counters, frames, pacing
from framemeter.recorder.tracing.state import is_compiled

_HAS_COUNTING_THUNKS = is_compiled() and memory.WORD_SIZE == 8 and not FREE_THREADED


def count_method_calls(method: object, counter_name: str, patcher: Patcher) -> bool:
    """Adds each call of `method` to a per-frame counter, until `patcher` restores it.

    Returns False where that is unsupported, and the caller must register a call hook instead.
    """
    pointer_address = find_definition_pointer(method) if _HAS_COUNTING_THUNKS else None
    if pointer_address is None:
        return False
    definition, call_count = _create_counting_definition(memory.read_word(pointer_address))
    call_count.value = 0

    def create_counter_if_called() -> int | None:
        if call_count.value and (counter := counters.get_call_counter(counter_name)):
            counter.native_counter = call_count
            return sys.maxsize
        return None

    patcher.patch_pointer(pointer_address, ctypes.addressof(definition), method)
    frames.add_periodic_hook(1, create_counter_if_called)
    pacing.program_call_counters.append(call_count)
    return True


@functools.cache
def _create_counting_definition(address: int) -> tuple[MethodDefinition, trampolines.NativeCounter]:
    definition = MethodDefinition.from_buffer_copy(MethodDefinition.from_address(address))
    call_count = trampolines.NativeCounter()
    trampoline = trampolines.Trampoline(definition.function, "ppppp", True)
    trampoline.set_handlers(call_count, None)
    definition.function = trampoline.entry_address
    # A bound method created meanwhile keeps using the copy, even while Python shuts down.
    c_api.keep_alive(definition)
    return definition, call_count
