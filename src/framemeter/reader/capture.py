"""Opens a capture. Frames and metadata are read at once, and zones only on demand."""

import bisect
import dataclasses
import functools
import os
import weakref
from collections.abc import Iterator
from typing import BinaryIO

from framemeter.format import anonymizer, constants, records
from framemeter.format.gaps import LevelChange
from framemeter.format.records import CaptureError, RecordHeader, RecordKind
from framemeter.format.schema import core
from framemeter.format.schema.codec import MergedRecord, MetadataRecord
from framemeter.format.schema.kinds import EndReason, GapReason, Level, SiteKind
from framemeter.reader import events, frame_rows
from framemeter.reader.events import Events
from framemeter.reader.metadata import CaptureInfo, Metadata
from framemeter.reader.model import (
    MAX_TIME_NS,
    Damage,
    DamageKind,
    Frames,
    Gap,
    Site,
    StackSample,
    Stall,
    Zones,
)
from framemeter.reader.tick_converter import TickConverter

_DECODE_ERRORS = (ValueError, TypeError, OverflowError, RecursionError)
_CACHED_CHUNKS = 8


@dataclasses.dataclass(frozen=True, slots=True)
class Chunk:
    """One record of events."""

    header: RecordHeader
    start_ns: int
    end_ns: int
    is_contiguous: bool  # it starts exactly where the thread's previous chunk ends


class Capture:
    """A capture file. Times are nanoseconds since the recording began."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        self.damage: set[Damage] = set()
        self._metadata = Metadata(self.damage)
        self.sites = self._metadata.sites
        self.counter_records = self.get_records(core.CounterRecord)
        self._drops = self.get_records(core.DroppedEventsRecord)
        self._offset = len(records.PREAMBLE)
        self._clock = TickConverter(0)
        self._frame_blocks: list[frame_rows.FrameBlock] = []
        self._event_headers: dict[
            int, dict[int, RecordHeader]
        ] = {}  # by thread, then by start tick
        # The proxy avoids a reference cycle, so a capture is freed without a garbage collection.
        decode_chunk = functools.partial(Capture._decode_chunk, weakref.proxy(self))
        self._decode_chunk_cached = functools.lru_cache(_CACHED_CHUNKS)(decode_chunk)
        with open(path, "rb") as file:
            records.check_preamble(file)
        if not self.refresh() or not self.sites:
            raise CaptureError(f"{path} is cut off or damaged before anything was recorded")

    def refresh(self) -> bool:
        """Read the records appended since the last call, and return whether there were any."""
        start_offset = self._offset
        with open(self.path, "rb") as file:
            for header in records.scan_headers(file, self._offset):
                try:
                    self._read_record(file, header)
                except _DECODE_ERRORS:
                    message = f"a record at byte {header.offset:,} cannot be read"
                    self.damage.add(Damage(message, DamageKind.RECORD))
                    if header.kind == RecordKind.METADATA and not header.end:
                        break  # it may define sites, so later ids would refer to the wrong ones
                self._offset = header.offset + header.body_bytes
            self.unread_bytes = file.seek(0, os.SEEK_END) - self._offset
        if self._offset == start_offset:
            return False
        try:
            self._build_tables()
        except _DECODE_ERRORS as error:
            raise CaptureError(f"{self.path} is damaged: {error}") from None
        return True

    def _read_record(self, file: BinaryIO, header: RecordHeader) -> None:
        if header.kind == RecordKind.EVENTS:
            # A later record with the same start repeats the earlier one and extends it.
            self._event_headers.setdefault(header.thread, {})[header.start] = header
            return
        body = records.read_body(file, header)
        if header.kind == RecordKind.METADATA:
            self._metadata.add_body(body)
        elif header.kind == RecordKind.FRAMES:
            if not self._clock.last_anchor_ns:
                self._clock = TickConverter(self.info.first_tick)
            self._clock.add_anchor(header.start, header.end)
            if header.item_count:
                self._frame_blocks.append(frame_rows.decode_frames(body, header.item_count))

    def _build_tables(self) -> None:
        self.duration_ns = self._clock.last_anchor_ns
        if not self.duration_ns:
            raise ValueError("it ends before anything was recorded")
        self.series = frame_rows.build_series(
            self._frame_blocks,
            [constants.MAIN_SERIES, *(each.name for each in self.get_records(core.SeriesRecord))],
            self.counter_records,
            round(self.info.budget_ms * 1e6) if self.info.budget_ms else None,
            self._clock,
        )
        sources = self.get_records(core.SourceHashRecord)
        self.source_hashes = {source.file: source.source_hash for source in sources}
        self.threads = {each.thread_id: each.name for each in self.get_records(core.ThreadRecord)}
        self.chunks = {thread: self._list_chunks(thread) for thread in self._event_headers}
        for thread in self.chunks:
            self.threads.setdefault(thread, f"thread {thread}")
        # The first level applies from the start, although it was stored a moment later.
        self.levels = [
            LevelChange(self._convert_tick(change.tick) if index else 0, change.level)
            for index, change in enumerate(self.get_records(core.LevelRecord))
        ]
        muted = self.get_records(core.MutedSiteRecord)
        muted_ns = {each.site_id: self._convert_tick(each.tick) for each in muted}
        self.muted_ns = muted_ns | {
            site.id: muted_ns[site.callee_id] for site in self.sites if site.callee_id in muted_ns
        }
        for cached_name in ("samples", "stalls", "gc_sites"):
            self.__dict__.pop(cached_name, None)

    def _list_chunks(self, thread: int) -> list[Chunk]:
        headers = sorted(self._event_headers[thread].values(), key=lambda header: header.start)
        previous_ends = [None, *(header.end for header in headers)]
        times = self._convert_rows([(header.start, header.end) for header in headers])
        return [
            Chunk(header, start_ns, end_ns, previous_end == header.start)
            for header, (start_ns, end_ns), previous_end in zip(
                headers, times, previous_ends, strict=False
            )
        ]

    def _convert_tick(self, tick: int) -> int:
        return int(self._clock.convert_ticks(tick))

    def _convert_rows(self, ticks: list[tuple[int, ...]]) -> list[list[int]]:
        return self._clock.convert_ticks(ticks).tolist()  # type: ignore[no-any-return]

    @property
    def info(self) -> CaptureInfo:
        return self._metadata.info

    def get_records[R: MetadataRecord](self, record_class: type[R]) -> list[R]:
        """Return the stored records of `record_class`. Malformed entries are added to `damage`."""
        return self._metadata.get_records(record_class)

    def get_merged_record[R: MergedRecord](self, record_class: type[R]) -> R | None:
        """Return the latest values of the fields, or None if a required field is not stored."""
        return next(iter(self.get_records(record_class)), None)

    @property
    def complete(self) -> bool:
        """Whether the recording ended cleanly, and nothing read so far is damaged."""
        return self.info.end_reason not in (None, EndReason.OS_EXIT) and not self.damage

    @property
    def main_series(self) -> Frames:
        """The drawn frames or, if there are none, the first series that has frames."""
        return next(filter(len, self.series.values()), self.series[constants.MAIN_SERIES])

    def get_series(self, name: str | None) -> Frames:
        """Return the main series for None. Raise LookupError for an unknown `name`."""
        if name is not None and name not in self.series:
            known = ", ".join(repr(name) for name, frames in self.series.items() if len(frames))
            raise LookupError(f"there is no series {name!r}: the capture has {known or 'none'}")
        return self.main_series if name is None else self.series[name]

    @functools.cached_property
    def gc_sites(self) -> list[int]:
        return [site.id for site in self.sites if site.kind == SiteKind.GC]

    @functools.cached_property
    def samples(self) -> list[StackSample]:
        stored = sorted(self.get_records(core.SampleRecord), key=lambda sample: sample.end_tick)
        times = self._convert_rows([(sample.start_tick, sample.end_tick) for sample in stored])
        return [
            StackSample(sample.thread_id, end_ns, end_ns - start_ns, sample.site_ids)
            for sample, (start_ns, end_ns) in zip(stored, times, strict=True)
        ]

    @functools.cached_property
    def stalls(self) -> list[Stall]:
        stored = sorted(self.get_records(core.StallRecord), key=lambda stall: stall.start_tick)
        times = self._convert_rows(
            [(each.start_tick, each.due_tick, each.end_tick) for each in stored]
        )
        return [
            Stall(start_ns, due_ns, end_ns, stall.thread_id, stall.cpu_ns, stall.site_ids)
            for stall, (start_ns, due_ns, end_ns) in zip(stored, times, strict=True)
        ]

    def get_level_at(self, time_ns: int) -> Level:
        index = bisect.bisect_right(self.levels, time_ns, key=lambda change: change.time)
        return self.levels[index - 1].level if index else Level.OFF

    def get_relative_path(self, site: Site) -> str:
        """Return a site's file, relative to the program's directory or to its package's."""
        if not self._metadata.has_full_paths:
            return site.file
        return anonymizer.shorten_full_path(site.file, self.info.root, site.is_user_code)

    def list_gaps(self, thread: int) -> list[Gap]:
        """Return the ranges whose zones were dropped or, in a flight recording, not kept."""
        if self.info.flight:
            edges = [0]
            for chunk in self.chunks.get(thread, []):
                edges += chunk.start_ns, chunk.end_ns
            edges.append(self.duration_ns)
            reason = GapReason.NOT_KEPT
            ranges = [edges[index : index + 2] for index in range(0, len(edges), 2)]
        else:
            reason = GapReason.DROPPED
            drops = [drop for drop in self._drops if drop.thread_id == thread]
            ranges = self._convert_rows([(drop.start_tick, drop.end_tick) for drop in drops])
        merged: list[Gap] = []
        for start_ns, end_ns in ranges:
            if merged and merged[-1].end_ns == start_ns:
                start_ns = merged.pop().start_ns
            if end_ns > start_ns:
                merged.append(Gap(thread, start_ns, end_ns, reason))
        return merged

    def read_chunk_events(self, thread: int, index: int, cache: bool = True) -> Events | None:
        """Return one chunk's events. If they cannot be read, add to `damage` and return None."""
        chunks = self.chunks[thread]
        header = chunks[index].header
        decoded = self._decode_chunk_cached(header) if cache else self._decode_chunk(header)
        if decoded and index == len(chunks) - 1 and not self.info.flight:
            # An idle thread is still in the same zones, unless it dropped later events.
            if not any(
                each.thread_id == thread and each.start_tick >= header.end for each in self._drops
            ):
                return dataclasses.replace(decoded, to_ns=max(decoded.to_ns, self.duration_ns))
        return decoded

    def _decode_chunk(self, header: RecordHeader) -> Events | None:
        try:
            with open(self.path, "rb") as file:
                body = records.read_body(file, header)
            decoded = events.decode_events(header, body, self._clock, len(self.sites))
        except _DECODE_ERRORS:
            message = f"the zones at byte {header.offset:,} cannot be read"
            self.damage.add(Damage(message, DamageKind.ZONES))
            return None
        if self._metadata.has_full_paths:
            decoded.texts[:] = map(anonymizer.abbreviate_conventional_home, decoded.texts)
        return decoded

    def iterate_events(
        self, thread: int, from_ns: int = 0, to_ns: int = MAX_TIME_NS
    ) -> Iterator[tuple[Events, bool]]:
        """Yield a thread's events by chunk, each with whether it continues the previous one."""
        chunks = self.chunks.get(thread, [])
        first = max(bisect.bisect_right(chunks, from_ns, key=lambda chunk: chunk.start_ns) - 1, 0)
        has_previous = False
        for index in range(first, len(chunks)):
            chunk = chunks[index]
            if chunk.start_ns >= to_ns:
                break
            if chunk.end_ns <= from_ns and index < len(chunks) - 1:
                continue
            decoded = self.read_chunk_events(thread, index)
            if decoded and decoded.to_ns > from_ns:
                yield decoded.slice_by_time(from_ns, to_ns), has_previous and chunk.is_contiguous
            has_previous = decoded is not None

    def read_zones(self, thread: int, from_ns: int, to_ns: int) -> list[Zones]:
        """Return a thread's zones over a short time, as one table for each contiguous range."""
        groups: list[list[Events]] = []
        for part, is_contiguous in self.iterate_events(thread, from_ns, to_ns):
            if not is_contiguous:
                groups.append([])
            groups[-1].append(part)
        return [self.pair_events(thread, parts) for parts in groups]

    def pair_events(self, thread: int, parts: list[Events]) -> Zones:
        """Return the zones of `parts`, which must be contiguous."""
        try:
            return events.pair_events(thread, events.concatenate_events(parts))
        except ValueError:
            raise CaptureError(f"{self.path} is damaged: its zones do not fit together") from None
