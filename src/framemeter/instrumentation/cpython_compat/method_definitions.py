"""Finds the C definition of a native method."""

import ctypes
from types import MethodDescriptorType

from framemeter.instrumentation.cpython_compat import IS_KNOWN_VERSION
from framemeter.instrumentation.memory import WORD_SIZE, read_memory, read_word

# In `PyMethodDescrObject`, `d_method` follows the type, the name and the qualified name.
DEFINITION_OFFSET = object.__basicsize__ + 3 * WORD_SIZE


class MethodDefinition(ctypes.Structure):
    """CPython's `PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_size_t),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_void_p),
    )


def find_definition_pointer(method: object) -> int | None:
    """Returns the address of a method descriptor's pointer to its `MethodDefinition`, or None."""
    if IS_SUPPORTED and type(method) is MethodDescriptorType:
        if check_offset(method, DEFINITION_OFFSET):
            return id(method) + DEFINITION_OFFSET
    return None


def check_offset(method: MethodDescriptorType, offset: int) -> bool:
    """Whether the word at `offset` in `method` points to a definition with the method's name."""
    if MethodDescriptorType.__basicsize__ < offset + WORD_SIZE:
        return False
    address, name = read_word(id(method) + offset), f"{method.__name__}\0".encode()
    is_readable = read_memory(address, ctypes.sizeof(MethodDefinition)) is not None
    return is_readable and read_memory(read_word(address), len(name)) == name


IS_SUPPORTED = IS_KNOWN_VERSION and check_offset(vars(str)["upper"], DEFINITION_OFFSET)
