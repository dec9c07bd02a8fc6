"""An invalid address gives no result, and never a crash."""

import ctypes
import mmap

from hypothesis import given
from hypothesis import strategies as st
from support import posix

from framemeter.instrumentation import memory


@given(st.binary(max_size=20), st.integers(1, 700))
def test_readable_memory_is_copied_exactly(pattern, repeat_count):
    buffer = ctypes.create_string_buffer(data := pattern * repeat_count)
    assert memory.read_memory(ctypes.addressof(buffer), len(data)) == data


@posix
def test_unreadable_memory_returns_none():
    with mmap.mmap(-1, 2 * mmap.PAGESIZE) as pages:
        page_end = ctypes.addressof(ctypes.c_char.from_buffer(pages)) + mmap.PAGESIZE
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(page_end), mmap.PAGESIZE, 0)
        assert memory.read_memory(page_end - 3000, 3000) == bytes(3000)
        assert memory.read_memory(page_end - 3000, 3001) is None
    assert memory.read_memory(0, 8) is None
    assert memory.read_word(8) == 0
