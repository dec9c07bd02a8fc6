import ctypes
from array import array
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.render import StreamBuffer


class FakeStorage:
    """Detects overwrites, which a software driver hides by drawing before the next write."""

    def __init__(self, size):
        self.size, self.orphan_count = size, 0
        self.content = [0] * size  # in use by earlier draws

    def orphan(self, size):
        self.size, self.content = size, [None] * size
        self.orphan_count += 1

    def write(self, data, offset):
        assert self.content[offset : offset + len(data)] == [None] * len(data)
        self.content[offset : offset + len(data)] = data


@given(
    size=st.integers(1, 100),
    stride=st.integers(1, 12),
    counts=st.lists(st.integers(0, 30)),
    mode=st.sampled_from(["ring", "discard"]),
)
def test_no_byte_is_overwritten_before_orphaning(size, stride, counts, mode):
    storage = FakeStorage(size)
    stream = StreamBuffer(storage, stride=stride, mode=mode)
    for index, count in enumerate(counts):
        data = bytes([index % 256]) * (count * stride)
        first = stream.write(data)
        assert storage.content[first * stride :][: len(data)] == list(data)
        assert mode == "ring" or first == 0


@pytest.mark.parametrize(("mode", "orphan_count"), [("ring", 10), ("discard", 100)])
def test_ring_mode_orphans_only_when_full(mode, orphan_count):
    storage = FakeStorage(80)
    stream = StreamBuffer(storage, stride=4, mode=mode)
    for _ in range(100):
        stream.write(bytes(8))
    assert (storage.orphan_count, storage.size) == (orphan_count, 80)


@pytest.mark.parametrize(
    "data",
    [
        array("f", [1, 2, 3, 4]),
        (ctypes.c_float * 4)(1, 2, 3, 4),
        np.array([[1, 3], [2, 4]], "f4").T,
        np.array([(1, 2), (3, 4)], [("x", "f4"), ("y", "f4")]),
    ],
)
def test_write_accepts_any_buffer(data):
    storage = FakeStorage(16)
    StreamBuffer(storage, stride=8).write(data)
    assert array("f", bytes(storage.content)).tolist() == [1, 2, 3, 4]


def test_invalid_arguments_raise_value_error():
    with pytest.raises(ValueError, match="10 bytes, which is not a multiple of stride 8"):
        StreamBuffer(FakeStorage(16), stride=8).write(bytes(10))
    with pytest.raises(ValueError, match="one of ring, discard, not 'orphan'"):
        StreamBuffer(FakeStorage(16), stride=8, mode="orphan")
    with pytest.raises(ValueError, match="stride must be at least 1 byte, not 0"):
        StreamBuffer(FakeStorage(16), stride=0)


@pytest.mark.parametrize("mode", ["ring", "discard"])
@pytest.mark.parametrize("library", ["moderngl", "PyOpenGL", "pyglet"])
def test_each_draw_call_reads_its_vertices(project, display, library, mode):
    project.python(Path(__file__).with_name("programs") / "streams.py", library, mode, env=display)
