"""Reads this process's memory at addresses that may be invalid."""

import ctypes
import os
import sys
from io import FileIO
from typing import Any

WORD_SIZE = ctypes.sizeof(ctypes.c_size_t)
# Below every system's pipe capacity, so that a write never blocks.
_CHUNK_BYTES = 2048
_RTLD_DL_SYMENT = 1


def read_memory(address: int, size: int) -> bytes | None:
    """Returns None unless all `size` bytes are readable. It costs several system calls.

    The kernel copies the bytes through a pipe, so a bad address is an error and not a crash.
    """
    chunks = []
    try:
        read_end, write_end = os.pipe()
        with FileIO(read_end, "r") as reader, FileIO(write_end, "w") as writer:
            for offset in range(0, size, _CHUNK_BYTES):
                length = min(size - offset, _CHUNK_BYTES)
                if writer.write((ctypes.c_char * length).from_address(address + offset)) != length:
                    return None
                chunks.append(reader.read(length))
    except OSError:
        return None
    return b"".join(chunks)


def read_word(address: int) -> int:
    """Returns the pointer stored at `address`, or 0 if that is unreadable."""
    return int.from_bytes(read_memory(address, WORD_SIZE) or b"", sys.byteorder)


def get_symbol_size(address: int) -> int | None:
    """Returns the size of the exported object at `address`, where glibc's dladdr1 gives it."""
    libc: Any = ctypes.CDLL(None) if sys.platform == "linux" else None
    if not hasattr(libc, "dladdr1"):
        return None
    info, symbol = (ctypes.c_void_p * 4)(), ctypes.c_size_t()
    if not libc.dladdr1(ctypes.c_void_p(address), info, ctypes.byref(symbol), _RTLD_DL_SYMENT):
        return None
    # st_size is the third word of both Elf32_Sym and Elf64_Sym.
    return read_word(symbol.value + 2 * WORD_SIZE) or None
