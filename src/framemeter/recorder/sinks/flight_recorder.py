"""The flight recorder: every frame, but zones only for selected ranges, within a size cap."""

from collections.abc import Callable, Iterable
from contextlib import closing
from io import FileIO
from typing import BinaryIO

from framemeter.files import locking
from framemeter.files.atomic import AtomicFile
from framemeter.format import constants, records
from framemeter.format.records import RecordHeader, RecordKind
from framemeter.format.schema.core import TimedRecord
from framemeter.recorder import worker
from framemeter.recorder.sinks.capture_file import CaptureFile
from framemeter.recorder.sinks.encoder import Encoder
from framemeter.recorder.sinks.flight_selector import FlightSelector
from framemeter.recorder.sinks.writer import WriteBatch
from framemeter.recorder.tracing import gc_guard
from framemeter.recorder.tracing.event_buffer import Segment

MAX_UNDECIDED_BYTES = 8 << 20
# Compaction shrinks the file to this fraction of its cap, so that it is rarely rewritten.
COMPACTED_FRACTION = 0.7
# Compaction leaves this fraction of the cap to the zones of the slowest frames.
MIN_ZONE_FRACTION = 0.2
END_MARK_RESERVE_BYTES = 1000

type _Item = Segment | TimedRecord


class FlightFile(CaptureFile):
    def __init__(
        self, file: FileIO, on_failure: Callable[[str], None], encoder: Encoder, max_bytes: int
    ) -> None:
        super().__init__(file, on_failure, encoder)
        self._max_bytes = max_bytes - END_MARK_RESERVE_BYTES
        self._selector = FlightSelector()
        self._undecided: list[_Item] = []  # a later hitch may still select these
        self._priorities: dict[int, int] = {}  # of each evictable record, by its start tick

    def _write_batch(self, batch: WriteBatch) -> None:
        for frame in batch.frames:
            gc_guard.reset_local_count()
            self._selector.add_frame(frame)
        self._selector.select_hung_frame(batch.tick)
        parts = [
            *self._encoder.encode_metadata(batch.metadata),
            *self._encode_selected_items(batch),
            *self._encoder.encode_frames(batch.frames, batch.tick, batch.elapsed_ns),
        ]
        needed_bytes = sum(map(len, parts))
        if self._size_bytes + needed_bytes > self._max_bytes and not self._file.closed:
            self._compact_file(needed_bytes)
        if self._size_bytes + needed_bytes > self._max_bytes:
            self._close_with_error(f"{self.path} has reached its size cap")
        self._write_parts(parts)

    def _encode_selected_items(self, batch: WriteBatch) -> list[bytes]:
        encoder, get_priority = self._encoder, self._selector.get_priority
        items = self._select_items([*self._undecided, *batch.segments, *batch.timed_records])
        partial_segments = [
            each
            for each in batch.partial_segments
            if get_priority(each.start, each.end) is not None
        ]
        parts = [
            *encoder.encode_timed_records(
                [item for item in items if not isinstance(item, Segment)]
            ),
            *encoder.encode_events([item for item in items if isinstance(item, Segment)]),
            *encoder.encode_events(partial_segments),
        ]
        if sum(map(len, parts)) > (1 - COMPACTED_FRACTION) * self._max_bytes / 2:
            return []
        for part in parts:
            header = records.parse_header(part, 0)
            self._priorities[header.start] = get_priority(header.start, header.end) or 0
        return parts

    def _select_items(self, items: list[_Item]) -> list[_Item]:
        """Return the selected items, and hold the latest undecided ones for the next batch."""
        selected, self._undecided = [], []
        free_bytes = MAX_UNDECIDED_BYTES
        for item in reversed(items):
            if isinstance(item, Segment):
                start_tick, end_tick, size_bytes = item.start, item.end, item.size
            else:
                start_tick, end_tick = item.start_tick, item.end_tick
                size_bytes = constants.TIMED_RECORD_BYTES
            if self._selector.get_priority(start_tick, end_tick) is not None:
                selected.append(item)
            elif end_tick > self._selector.decided_tick:
                free_bytes -= size_bytes
                if free_bytes > 0:
                    self._undecided.append(item)
        self._undecided.reverse()
        return selected[::-1]

    def _compact_file(self, needed_bytes: int) -> None:
        """Atomically rewrite the file without its lowest-priority records."""
        if not self.is_at_path(self.path):
            self._close_with_error(f"{self.path} was moved or replaced, so it cannot be shrunk")
            return
        try:
            with closing(AtomicFile(self.path)) as compacted:
                with open(self.path, "rb", 1 << 20) as original:
                    self._copy_retained_records(original, compacted.file, needed_bytes)
                locking.close_before_rename(self._file)
                compacted.commit()
                self.close()
                self._set_file(locking.open_shared(self.path))
        except OSError as error:
            self._close_with_error(f"cannot rewrite {self.path}: {error.strerror}")

    def _copy_retained_records(self, source: BinaryIO, target: BinaryIO, needed_bytes: int) -> None:
        headers = list(_iterate_releasing_gil(records.scan_headers(source, len(records.PREAMBLE))))
        evicted_offsets = self._evict_records(headers, needed_bytes)
        target.write(records.PREAMBLE)
        for header in _iterate_releasing_gil(headers):
            if header.offset not in evicted_offsets:
                source.seek(header.offset - records.HEADER_SIZE)
                target.write(source.read(header.record_bytes))

    def _evict_records(self, headers: list[RecordHeader], needed_bytes: int) -> set[int]:
        """Return the offsets to drop: the lowest-priority zones first, then the oldest frames."""
        zone_headers = [each for each in headers if each.kind != RecordKind.FRAMES and each.end]
        zone_headers.sort(key=lambda header: self._priorities.get(header.start, 0))
        target_bytes = min(COMPACTED_FRACTION * self._max_bytes, self._max_bytes - needed_bytes)
        excess_bytes = self._size_bytes - target_bytes
        zone_bytes = sum([header.record_bytes for header in zone_headers])
        evicted_offsets = set()
        for header in zone_headers:
            if excess_bytes <= 0 or zone_bytes <= MIN_ZONE_FRACTION * self._max_bytes:
                break
            evicted_offsets.add(header.offset)
            excess_bytes -= header.record_bytes
            zone_bytes -= header.record_bytes
        last_evicted_tick = 0
        for header in headers:
            if excess_bytes > 0 and header.kind == RecordKind.FRAMES:
                evicted_offsets.add(header.offset)
                excess_bytes -= header.record_bytes
                last_evicted_tick = header.start
        for header in zone_headers:
            if header.end <= last_evicted_tick or header.offset in evicted_offsets:
                evicted_offsets.add(header.offset)
                self._priorities.pop(header.start, None)
        return evicted_offsets


def _iterate_releasing_gil[T](items: Iterable[T]) -> Iterable[T]:
    """Release the GIL periodically, so that a long loop does not cause a hitch."""
    for index, item in enumerate(items):
        if not index % 64:
            worker.sleep_unguarded(0.0002)
        yield item
