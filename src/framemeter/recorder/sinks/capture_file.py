"""The capture file, which grows only by whole records."""

import os
from collections.abc import Callable, Iterable
from io import FileIO

from framemeter.files import locking
from framemeter.format import records
from framemeter.format.schema.codec import MetadataRecord
from framemeter.format.schema.core import EndMark
from framemeter.format.schema.kinds import EndReason
from framemeter.recorder.sinks.encoder import Encoder
from framemeter.recorder.sinks.writer import Sink, WriteBatch

_COPY_BYTES = 1 << 20


class CaptureFile(Sink):
    """Stores every batch. After a failed write it calls `on_failure` and writes no more."""

    def __init__(self, file: FileIO, on_failure: Callable[[str], None], encoder: Encoder) -> None:
        self.path = os.path.abspath(file.name)
        self._set_file(file)
        self._on_failure = on_failure
        self._encoder = encoder
        self._has_end_mark = False
        self._write_parts([records.PREAMBLE])

    def _set_file(self, file: FileIO) -> None:
        self._file = file
        self._file_status = os.fstat(file.fileno())
        self._size_bytes = self._file_status.st_size

    def consume_batch(self, batch: WriteBatch) -> None:
        if batch.frames:
            self.revoke_end_mark()
        self._write_batch(batch)

    def _write_batch(self, batch: WriteBatch) -> None:
        self._write_parts(
            [
                *self._encoder.encode_metadata(batch.metadata),
                *self._encoder.encode_timed_records(batch.timed_records),
                *self._encoder.encode_events(batch.segments),
                *self._encoder.encode_events(batch.partial_segments),
                *self._encoder.encode_frames(batch.frames, batch.tick, batch.elapsed_ns),
            ]
        )

    def write_metadata(self, record: MetadataRecord) -> None:
        self._write_parts(self._encoder.encode_metadata([record]))

    def write_end_mark(self, reason: EndReason) -> None:
        """Mark the capture as complete. A later frame revokes the mark."""
        self._has_end_mark = True
        self.write_metadata(EndMark(end_reason=reason))

    def revoke_end_mark(self) -> None:
        if self._has_end_mark:
            self._has_end_mark = False
            self.write_metadata(EndMark(end_reason=None))

    def finish(self, reason: EndReason) -> None:
        self.write_end_mark(reason)
        self.close()

    def copy_records_to(self, other: CaptureFile) -> None:
        if self._owns_descriptor() and self._file.readable():
            self._file.seek(len(records.PREAMBLE))
            while block := self._file.read(_COPY_BYTES):
                other._write_parts([block])
            other._has_end_mark = self._has_end_mark

    def is_at_path(self, path: str) -> bool:
        return self._owns_descriptor() and locking.is_at_path(self._file, path)

    def close(self) -> None:
        if self._owns_descriptor():
            self._file.close()

    def _close_with_error(self, message: str) -> None:
        self.close()
        self._on_failure(message)

    def _owns_descriptor(self) -> bool:
        # A program that closes every descriptor may have reused this number for its own file.
        try:
            return os.path.samestat(self._file_status, os.fstat(self._file.fileno()))
        except OSError, ValueError:
            return False

    def _write_parts(self, parts: Iterable[bytes]) -> None:
        if self._file.closed:
            return
        if not self._owns_descriptor():
            self._on_failure(f"the program closed {self.path}")
            return
        remaining = memoryview(b"".join(parts))
        try:
            while remaining:
                written_bytes = self._file.write(remaining)
                self._size_bytes += written_bytes
                remaining = remaining[written_bytes:]
        except OSError as error:
            self._close_with_error(f"cannot write {self.path}: {error.strerror}")
