"""A vertex buffer for per-frame data, which never overwrites a range that the GPU may read."""

import ctypes
from collections.abc import Buffer
from typing import Any, Literal, Protocol, Self, get_args

Mode = Literal["ring", "discard"]

_ARRAY_BUFFER = 0x8892
_STREAM_DRAW = 0x88E0
_MAP_WRITE, _MAP_INVALIDATE_RANGE, _MAP_UNSYNCHRONIZED = 0x02, 0x04, 0x20


class BufferStorage(Protocol):
    """The part of moderngl's `Buffer` interface that `StreamBuffer` uses."""

    @property
    def size(self) -> int: ...
    def write(self, data: Any, offset: int, /) -> None: ...
    def orphan(self, size: int, /) -> None: ...


class StreamBuffer:
    """Streams vertices through a GPU buffer.

    Args:
        buffer: A moderngl buffer. The caller remains responsible for releasing it.
        stride: The size of one vertex, in bytes.
        mode: "ring" appends each write, and orphans the storage when the buffer is full.
            "discard" orphans the storage for every write, and always writes at offset 0.
    """

    def __init__(self, buffer: BufferStorage, *, stride: int, mode: Mode = "ring") -> None:
        if mode not in get_args(Mode):
            raise ValueError(f"mode must be one of {', '.join(get_args(Mode))}, not {mode!r}")
        if stride < 1:
            raise ValueError(f"stride must be at least 1 byte, not {stride}")
        self._buffer, self._stride, self._discards_on_write = buffer, stride, mode == "discard"
        # Treat the buffer as full, because earlier draw calls may still be reading it.
        self._size = self._used_bytes = buffer.size

    @classmethod
    def from_gl(cls, gl: Any, name: int, size: int, *, stride: int, mode: Mode = "ring") -> Self:
        """Wraps a raw OpenGL buffer. This call and `write` leave it bound to GL_ARRAY_BUFFER.

        Args:
            gl: The module with the OpenGL functions, such as `OpenGL.GL` or `pyglet.gl`.
            name: A buffer name from glGenBuffers.
            size: The number of bytes to allocate.
            stride: As for the constructor.
            mode: As for the constructor.
        """
        if size < 1:
            raise ValueError(f"size must be at least 1 byte, not {size}")
        return cls(_RawBuffer(gl, name, size), stride=stride, mode=mode)

    def write(self, vertices: Buffer) -> int:
        """Uploads `vertices`, and returns the index of the first. Draw before the next write."""
        data = memoryview(vertices)
        size = data.nbytes
        if size % self._stride:
            raise ValueError(
                f"vertices has {size} bytes, which is not a multiple of stride {self._stride}"
            )
        if not size:
            return 0
        data = data.cast("B") if data.c_contiguous else memoryview(data.tobytes())
        if self._discards_on_write or self._used_bytes + size > self._size:
            if size > self._size:
                self._size = max(size, 2 * self._size)
            self._buffer.orphan(self._size)
            self._used_bytes = 0
        start = self._used_bytes
        self._buffer.write(data, start)
        self._used_bytes += size
        return start // self._stride


class _RawBuffer:
    def __init__(self, gl: Any, name: int, size: int) -> None:
        self._gl, self._name = gl, name
        self.orphan(size)

    def orphan(self, size: int) -> None:
        self._gl.glBindBuffer(_ARRAY_BUFFER, self._name)
        self._gl.glBufferData(_ARRAY_BUFFER, size, None, _STREAM_DRAW)
        self.size = size

    def write(self, data: memoryview, offset: int) -> None:
        gl = self._gl
        gl.glBindBuffer(_ARRAY_BUFFER, self._name)
        # No draw call has used this range since orphaning, so the driver need not synchronize.
        access = _MAP_WRITE | _MAP_INVALIDATE_RANGE | _MAP_UNSYNCHRONIZED
        address = gl.glMapBufferRange(_ARRAY_BUFFER, offset, len(data), access)
        if not address:
            raise RuntimeError("glMapBufferRange failed: is the buffer's context current?")
        ctypes.memoryview_at(address, len(data))[:] = data
        gl.glUnmapBuffer(_ARRAY_BUFFER)
