"""Encodes queued metadata, frames and events as the records of a capture."""

import functools
import json
from array import array
from collections.abc import Callable, Iterable, Iterator

from framemeter.format import constants
from framemeter.format.anonymizer import Anonymizer
from framemeter.format.records import RecordKind, RecordPacker
from framemeter.format.schema.codec import MetadataRecord, encode_record
from framemeter.format.schema.core import TimedRecord
from framemeter.recorder.tracing import gc_guard
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.frames import FinishedFrame, pack_rows

# The writer must reacquire the GIL after each record, so a high event rate needs large records.
MAX_CHUNK_BYTES = 6 << 20
MAX_FRAMES_PER_RECORD = 8192

_JSON_ENCODER = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False)


class Encoder:
    """Without an `anonymizer`, paths and texts are stored unchanged."""

    def __init__(self, anonymizer: Anonymizer | None = None) -> None:
        self._packer = RecordPacker()
        self._filter_text: Callable[[str], str] = str
        self._filter_path: Callable[[str], str] = str
        if anonymizer:
            self._filter_text = anonymizer.abbreviate_home
            self._filter_path = functools.lru_cache(anonymizer.anonymize_path)

    def _encode_json(self, value: object) -> bytes:
        # A lone surrogate becomes its JSON escape.
        return self._filter_text(_JSON_ENCODER.encode(value)).encode(errors="backslashreplace")

    def encode_entries(
        self, entries: Iterable[tuple[str, object]], start_tick: int = 0, end_tick: int = 0
    ) -> Iterator[bytes]:
        """Yield a metadata record of (key, JSON value) pairs, unless there are none."""
        values_by_key: dict[str, list[object]] = {}
        for key, value in entries:
            gc_guard.reset_local_count()
            values_by_key.setdefault(key, []).append(value)
        if values_by_key:
            body = self._encode_json(values_by_key)
            yield self._packer.pack_record(RecordKind.METADATA, body, 0, start_tick, end_tick)

    def encode_metadata(
        self, records: Iterable[MetadataRecord], start_tick: int = 0, end_tick: int = 0
    ) -> Iterator[bytes]:
        entries = ((record.KEY, encode_record(record, self._anonymize_path)) for record in records)
        return self.encode_entries(entries, start_tick, end_tick)

    def _anonymize_path(self, path: str) -> str:
        gc_guard.reset_local_count()  # one record can hold hundreds of rows
        return self._filter_path(path)

    def encode_timed_records(self, records: list[TimedRecord]) -> Iterator[bytes]:
        """The header has a time range, which marks the record as one that may be discarded."""
        if records:
            yield from self.encode_metadata(records, records[0].start_tick, records[-1].end_tick)

    def encode_frames(
        self, frames: list[FinishedFrame], tick: int, elapsed_ns: int
    ) -> Iterator[bytes]:
        """Yield at least one record, since its header also maps `tick` to `elapsed_ns`."""
        for first_index in range(0, len(frames) or 1, MAX_FRAMES_PER_RECORD):
            batch = frames[first_index : first_index + MAX_FRAMES_PER_RECORD]
            counter_count = max((len(frame.counters) for frame in batch), default=0)
            values = array("d")
            for frame in batch if counter_count else ():
                values.extend(frame.counters)
                values.extend([constants.UNUSED_COUNTER] * (counter_count - len(frame.counters)))
            tables = pack_rows(batch), values.tobytes()
            body = b"".join([_transpose_bytes(table, len(batch)) for table in tables])
            yield self._packer.pack_record(RecordKind.FRAMES, body, 0, tick, elapsed_ns, len(batch))

    def encode_events(self, segments: Iterable[Segment]) -> Iterator[bytes]:
        for chunk in _group_contiguous_segments(segments):
            first = chunk[0]
            body = b"".join(
                (
                    (len(first.stack) // 16).to_bytes(8, "little"),
                    first.stack,
                    *[segment.deltas for segment in chunk],
                    *[segment.codes for segment in chunk],
                    self._encode_json([text for segment in chunk for text in segment.texts]),
                )
            )
            event_count = sum([segment.count for segment in chunk])
            yield self._packer.pack_record(
                RecordKind.EVENTS, body, first.thread, first.start, chunk[-1].end, event_count
            )


def _group_contiguous_segments(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    chunks: dict[int, list[Segment]] = {}
    chunk_bytes: dict[int, int] = {}
    for segment in segments:
        gc_guard.reset_local_count()
        thread_id = segment.thread
        chunk = chunks.get(thread_id)
        if chunk and chunk[-1].end == segment.start and chunk_bytes[thread_id] < MAX_CHUNK_BYTES:
            chunk.append(segment)
            chunk_bytes[thread_id] += segment.size
            continue
        if chunk:
            yield chunk
        chunks[thread_id], chunk_bytes[thread_id] = [segment], segment.size
    yield from chunks.values()


def _transpose_bytes(table: bytes, row_count: int) -> bytes:
    """Group the bytes by their offset within a row, which compresses better."""
    row_size = len(table) // row_count if row_count else 0
    return b"".join([table[offset::row_size] for offset in range(row_size)])
