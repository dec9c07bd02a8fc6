"""Answers questions about bytecode. An opcode that this Python lacks matches no instruction."""

import opcode
import sys
from types import CodeType, FrameType

CO_GENERATOR = 0x20
CO_ASYNC = 0x80 | 0x100 | 0x200  # coroutine, iterable coroutine, async generator

# A valid byte that is never an opcode in `co_code`.
_NO_OPCODE = 255
missing_opcodes: list[str] = []


def _get_opcode(name: str) -> int:
    if name not in opcode.opmap:
        missing_opcodes.append(name)
    return opcode.opmap.get(name, _NO_OPCODE)


CALL = _get_opcode("CALL")
CALL_KW = _get_opcode("CALL_KW")
_EXTENDED_ARG = _get_opcode("EXTENDED_ARG")
_FOR_ITER = _get_opcode("FOR_ITER")
_IMPORT_NAME = _get_opcode("IMPORT_NAME")
_JUMP_BACKWARD = _get_opcode("JUMP_BACKWARD")
_LOAD_CONST = _get_opcode("LOAD_CONST")
_LOAD_VARIABLE = [_get_opcode(name) for name in ("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_NAME")]
_PUSH_NULL = _get_opcode("PUSH_NULL")
_RESUME = _get_opcode("RESUME")
_YIELD_VALUE = _get_opcode("YIELD_VALUE")

_FOR_ITER_BYTES = 4  # with its inline cache
_RESUME_LOCATION_MASK = 3  # these bits of its argument are 0 at the start of a function


def is_resume(code: CodeType, offset: int) -> bool:
    """Whether the instruction at `offset` starts or resumes the function."""
    return code.co_code[offset] == _RESUME


def is_function_start(frame: FrameType) -> bool:
    """In a start, resume or throw event, whether `frame` is starting and not continuing."""
    code, offset = frame.f_code, frame.f_lasti
    if not code.co_flags & (CO_GENERATOR | CO_ASYNC):
        return True
    return is_resume(code, offset) and not code.co_code[offset + 1] & _RESUME_LOCATION_MASK


def is_importing(frame: FrameType) -> bool:
    """Whether `frame` is executing an import statement."""
    return frame.f_code.co_code[frame.f_lasti] == _IMPORT_NAME


def calls_variable(code: CodeType, offset: int) -> bool:
    """Whether the call at `offset` is `variable()`, with no argument, as in a callback loop."""
    previous = code.co_code[max(offset - 4, 0) : offset]
    return len(previous) == 4 and previous[0] in _LOAD_VARIABLE and previous[2] == _PUSH_NULL


def follows_call(code: CodeType, offset: int) -> bool:
    """Whether the instruction before `offset`, ignoring its inline caches, is a call."""
    return opcode.opname[code.co_code[:offset].rstrip(b"\0")[::2][-1]].startswith("CALL")


def get_keyword_names(code: CodeType, offset: int) -> tuple[str, ...]:
    """Returns the names of the keyword arguments of the call at `offset`."""
    if code.co_code[offset] != CALL_KW or code.co_code[offset - 2] != _LOAD_CONST:
        return ()
    names: tuple[str, ...] = code.co_consts[_read_operand(code.co_code, offset - 2)]
    return names


def find_outermost_for_loop(code: CodeType, offset: int, excluded_offset: int | None) -> int | None:
    """Returns the FOR_ITER offset of the widest loop with `offset` but not `excluded_offset`."""
    for start, distance in _list_jumps(code, _FOR_ITER):
        body = range(start, start + _FOR_ITER_BYTES + distance)
        # In a generator, a loop that yields may span any number of frames.
        has_yield = _YIELD_VALUE in code.co_code[body.start : body.stop : 2]
        if offset in body and excluded_offset not in body and not has_yield:
            return start
    return None


def is_in_loop(code: CodeType, offset: int) -> bool:
    """Whether a `while` or `for` loop contains the instruction at `offset`."""
    return any(
        end - distance <= offset <= end for end, distance in _list_jumps(code, _JUMP_BACKWARD)
    )


def _list_jumps(code: CodeType, jump_opcode: int) -> list[tuple[int, int]]:
    """Returns the offset and the distance, in bytes, of each instruction with `jump_opcode`."""
    opcodes = code.co_code[::2]
    jumps, index = [], opcodes.find(jump_opcode)
    while index >= 0:
        jumps.append((2 * index, 2 * _read_operand(code.co_code, 2 * index)))
        index = opcodes.find(jump_opcode, index + 1)
    return jumps


def _read_operand(instructions: bytes, offset: int) -> int:
    start = offset
    while instructions[start - 2] == _EXTENDED_ARG:
        start -= 2
    return int.from_bytes(instructions[start + 1 : offset + 2 : 2])


def _run_self_test() -> bool:
    """Whether the functions above give the expected answers for a call in a `for` loop."""

    def get_caller_offset() -> int:
        return sys._getframe(1).f_lasti

    for function in [get_caller_offset]:
        code, offset = sys._getframe().f_code, function()
    return (
        calls_variable(code, offset)
        and is_in_loop(code, offset)
        and find_outermost_for_loop(code, offset, None) is not None
    )


IS_SUPPORTED = not missing_opcodes and _run_self_test()
