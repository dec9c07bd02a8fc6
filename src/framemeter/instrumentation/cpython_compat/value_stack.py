"""Reads a call's arguments or result from the caller's value stack.

A `sys.monitoring` CALL event shows only the first argument, which for `clock.tick(60)` is the
clock. The offsets are used only if a self-test confirms them through reads that cannot crash, and
each slot must lie within the frame. Otherwise the result is None.
"""

import ctypes
import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

from framemeter.instrumentation import memory
from framemeter.instrumentation.cpython_compat import IS_KNOWN_VERSION, bytecode
from framemeter.instrumentation.memory import WORD_SIZE


class FrameLayout(NamedTuple):
    """Offsets in bytes: `f_frame` in `struct _frame`, and two fields of `_PyInterpreterFrame`."""

    interpreter_frame: int = object.__basicsize__ + WORD_SIZE
    frame_object: int = 6 * WORD_SIZE
    stack_pointer: int = 8 * WORD_SIZE


_LAYOUT = FrameLayout()
# The slots of a `_PyInterpreterFrame` follow at least this much.
_MIN_HEADER_BYTES = 10 * WORD_SIZE
_TAG_MASK = 3
# The number of slots above a call's arguments. CALL_KW has the keywords' names there.
_EXTRA_SLOT_COUNTS = {bytecode.CALL: 0, bytecode.CALL_KW: 1}
_map_word = ctypes.c_size_t.from_address
_map_object = ctypes.py_object.from_address


def read_call_arguments(frame: FrameType, callee: object) -> list[object] | None:
    """Returns the arguments that `frame` passes to `callee`, with keyword values last, or None.

    It is valid only during the CALL event or the native call.
    """
    slots = _find_call_slots(frame, _LAYOUT, _read_word) if IS_SUPPORTED else None
    # Below the arguments are the callable, and self or an empty slot.
    if not slots or _read_word(slots[0]) & ~_TAG_MASK != id(callee):
        return None
    return [_dereference_slot(slot) for slot in slots[2:]]


def read_call_result(frame: FrameType) -> object:
    """Returns the result of a call, or None. It is valid only in the next INSTRUCTION event."""
    slots = _find_top_slots(frame, 1, _LAYOUT, _read_word) if IS_SUPPORTED else None
    return _dereference_slot(slots[0]) if slots else None


def _find_call_slots(
    frame: FrameType, layout: FrameLayout, read_word: Callable[[int], int]
) -> range | None:
    instructions, offset = frame.f_code.co_code, frame.f_lasti
    extra_count = _EXTRA_SLOT_COUNTS.get(instructions[offset])
    if extra_count is None:
        return None
    slot_count = 2 + instructions[offset + 1]
    slots = _find_top_slots(frame, slot_count + extra_count, layout, read_word)
    return slots and slots[:slot_count]


def _find_top_slots(
    frame: FrameType, slot_count: int, layout: FrameLayout, read_word: Callable[[int], int]
) -> range | None:
    """Returns the addresses of the top `slot_count` slots, if they lie within the frame."""
    base = read_word(id(frame) + layout.interpreter_frame)
    if not base or read_word(base + layout.frame_object) != id(frame):
        return None
    end = read_word(base + layout.stack_pointer)
    start = end - slot_count * WORD_SIZE
    # A frame object's size includes its interpreter frame, and so is an upper bound for that.
    if start < base + _MIN_HEADER_BYTES or end > base + frame.__sizeof__():
        return None
    return range(start, end, WORD_SIZE)


def _read_word(address: int) -> int:
    return _map_word(address).value


def _dereference_slot(slot: int) -> object:
    """Returns None for an empty slot or a tagged integer, which hold no object."""
    word = _map_word(slot).value
    if word <= _TAG_MASK or word & _TAG_MASK == _TAG_MASK:
        return None
    pointer = ctypes.c_size_t(word & ~_TAG_MASK)
    return _map_object(ctypes.addressof(pointer)).value


def check_layout(layout: FrameLayout) -> bool:
    """Whether the known arguments of a native call are where `layout` says."""

    def read_caller_slots(*_: object) -> list[int]:
        slots = _find_call_slots(sys._getframe(1), layout, memory.read_word)
        return [memory.read_word(slot) & ~_TAG_MASK for slot in slots or ()]

    callee, first, second = functools.partial(read_caller_slots), object(), object()
    return callee(first, second) == [id(callee), 0, id(first), id(second)]


IS_SUPPORTED = IS_KNOWN_VERSION and check_layout(_LAYOUT)
