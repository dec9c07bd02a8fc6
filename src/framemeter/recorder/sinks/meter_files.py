"""Writes one time range to MeterLog.txt and MeterEvents.txt, in short steps."""

import bisect
import itertools
import os
from collections.abc import Iterator
from operator import itemgetter

from framemeter.files.atomic import AtomicFile, check_replaceable
from framemeter.format import gaps, meter_log
from framemeter.format.constants import ENTER, EXIT, INFO, RESUME
from framemeter.format.schema.kinds import GapReason
from framemeter.recorder.sinks import replay
from framemeter.recorder.sinks.meter_backlog import MeterBacklog
from framemeter.recorder.sinks.writer import WriteBatch
from framemeter.recorder.tracing import sites, threads
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.state import state

FILE_NAMES = ("MeterLog.txt", "MeterEvents.txt")
# One step holds the GIL for well under a millisecond.
STEP_EVENTS = 256
# Each write releases the GIL, which a busy game is slow to release again.
FRAME_THREAD_BLOCK_EVENTS = 16_384
OTHER_THREAD_BLOCK_EVENTS = 4096
COPY_BYTES = 1 << 20
MAX_SECTIONS = 32

_get_tick = itemgetter(0)


class _Section:
    """One thread's rows. `thread_name` is None for the thread that runs the frames."""

    def __init__(
        self, thread_name: str | None, names: meter_log.SiteNameCache, start_tick: int
    ) -> None:
        self.thread_name = thread_name
        self.formatter = meter_log.MeterLogFormatter(names, start_tick, state.ticks_per_ns * 1000)
        self.end_tick = start_tick
        self.has_events = False
        self.written_event_count = 0

    def add_gap(self, end_tick: int, reason: GapReason = GapReason.DROPPED) -> None:
        self.formatter.close_zones(self.end_tick)
        site_id = ~gaps.REASONS.index(reason)
        self.formatter.add_events([(self.end_tick, ENTER, site_id, ""), (end_tick, EXIT, 0, "")])
        self.end_tick = end_tick


def _get_site_name(site_id: int) -> str:
    return gaps.ZONE_NAMES[~site_id] if site_id < 0 else sites.table[site_id].name


class MeterFiles:
    """The files appear only when they are complete. `message` is written as their first row."""

    def __init__(
        self,
        output_directory: str,
        frame_thread_id: int,
        start_tick: int,
        backlog: MeterBacklog,
        message: str = "",
    ) -> None:
        self.end_tick: int | None = None
        self.is_finished = False
        self._output_directory = output_directory
        self._frame_thread_id = frame_thread_id
        self._start_tick = start_tick
        self._backlog = backlog
        self._names = meter_log.SiteNameCache(_get_site_name)
        self._anonymizer = state.anonymizer
        self._frame_section = _Section(None, self._names, start_tick)
        if message:
            self._frame_section.formatter.add_events([(start_tick, INFO, 0, message)])
        self._other_sections: dict[int, _Section] = {}  # the least recently used is first
        self._partial_segments: list[Segment] = []
        self._has_all_events = False
        # The two logs, then a temporary file for each, with the sections of the other threads.
        self._files: list[AtomicFile] = []
        self._steps = self._write_files()

    def set_end(self, tick: int) -> None:
        """Copy the threads' buffered events. The next batch has all the other events."""
        self.end_tick = tick
        segments = [
            thread.buffer.peek_segment() for thread in list(threads.running_threads.values())
        ]
        self._partial_segments = [segment for segment in segments if segment]

    def add_batch(self, batch: WriteBatch) -> None:
        if self._has_all_events:
            return
        self._backlog.add_batch(batch)
        if self.end_tick is not None:
            starts = {segment.thread: segment.start for segment in batch.segments}
            self._backlog.add_segments(
                [
                    each
                    for each in self._partial_segments
                    if each.start > starts.get(each.thread, -1)
                ]
            )
            self._partial_segments, self._has_all_events = [], True

    def run_step(self) -> bool:
        """Do a little of the work, and return whether more work is ready."""
        has_more = next(self._steps, None)
        if has_more is None:  # finished, or interrupted by an exception such as KeyboardInterrupt
            self.close()
            self.is_finished = True
        return bool(has_more)

    def close(self) -> None:
        """Discard the files, unless they are complete."""
        while self._files:
            self._files.pop().close()

    def _write_files(self) -> Iterator[bool]:
        os.makedirs(self._output_directory, exist_ok=True)
        paths = [os.path.join(self._output_directory, name) for name in FILE_NAMES]
        for path in paths:
            check_replaceable(path, "a meter log", meter_log.is_meter_log)
        for path in paths * 2:
            self._files.append(AtomicFile(path))
        for log in self._files[:2]:
            _append_bytes(log, meter_log.format_header().encode())
        while self._backlog or not self._has_all_events:
            if self._backlog:
                yield from self._format_segment(*self._backlog.pop_oldest())
            else:
                yield False
        yield from self._close_sections()
        for log, temporary in zip(self._files[:2], self._files[2:], strict=True):
            temporary.file.seek(0)
            while block := temporary.file.read(COPY_BYTES):
                _append_bytes(log, block)
                yield True
            log.commit()

    def _format_segment(self, segment: Segment, thread_name: str) -> Iterator[bool]:
        start, end = self._start_tick, self.end_tick
        if segment.end <= start or (end is not None and segment.start >= end):
            return
        section = self._get_section(segment.thread, thread_name)
        is_frame_thread = section is self._frame_section
        block_events = FRAME_THREAD_BLOCK_EVENTS if is_frame_thread else OTHER_THREAD_BLOCK_EVENTS
        open_sites = None  # the zones that must be entered before the first event
        if not section.has_events or segment.start != section.end_tick:
            open_sites = replay.list_open_sites(segment)
            has_drops = self._backlog.last_dropped_ticks.get(segment.thread, 0) > start
            if segment.start > section.end_tick and (section.has_events or has_drops):
                section.add_gap(segment.start)
        for events in itertools.batched(
            replay.iterate_events([segment]), STEP_EVENTS, strict=False
        ):
            if open_sites is not None:
                skipped = (
                    bisect.bisect(events, start, key=_get_tick) if segment.start < start else 0
                )
                _update_open_sites(open_sites, events[:skipped])
                if events := events[skipped:]:
                    tick = max(start, segment.start)
                    section.formatter.add_events(
                        [(tick, ENTER, site_id, "") for site_id in open_sites]
                    )
                    section.has_events, open_sites = True, None
            if end is not None:
                events = events[: bisect.bisect(events, end, key=_get_tick)]
            section.formatter.add_events(events)
            if len(section.formatter) >= block_events:
                self._flush_section(section)
            yield True
        section.end_tick = segment.end if end is None else min(segment.end, end)

    def _get_section(self, thread_id: int, thread_name: str) -> _Section:
        if thread_id == self._frame_thread_id:
            return self._frame_section
        sections = self._other_sections
        section = sections.pop(thread_id, None)
        sections[thread_id] = section or _Section(thread_name, self._names, self._start_tick)
        if len(sections) > MAX_SECTIONS:
            evicted = sections.pop(next(iter(sections)))
            evicted.formatter.close_all(evicted.end_tick)
            self._flush_section(evicted)
        return sections[thread_id]

    def _close_sections(self) -> Iterator[bool]:
        start, end = self._start_tick, self.end_tick
        assert end is not None
        level_section = _Section(gaps.LEVEL_THREAD_NAME, self._names, start)
        for gap in gaps.iterate_level_gaps(self._backlog.levels, start, end):
            level_section.end_tick = gap.start
            level_section.add_gap(gap.end, gap.reason)
        sections = {
            self._frame_thread_id: self._frame_section,
            **self._other_sections,
            gaps.LEVEL_THREAD: level_section,
        }
        for thread_id, section in sections.items():
            if section.end_tick < min(self._backlog.last_dropped_ticks.get(thread_id, 0), end):
                section.add_gap(end)
            section.formatter.close_all(max(end, section.end_tick))
            self._flush_section(section)
            yield True

    def _flush_section(self, section: _Section) -> None:
        header, files = "", self._files[:2]
        if section is not self._frame_section:
            header = meter_log.format_header(section.thread_name, section.written_event_count)
            files = self._files[2:]
        section.written_event_count += len(section.formatter)
        for file, text in zip(files, section.formatter.pop_text(), strict=True):
            if text:
                _append_bytes(file, self._anonymizer.abbreviate_home(header + text).encode())


def _append_bytes(log: AtomicFile, data: bytes) -> None:
    log.file.write(data)
    log.file.flush()  # a forked child would write any buffered data a second time


def _update_open_sites(open_sites: list[int], events: tuple[meter_log.Event, ...]) -> None:
    for _, operation, site_id, _ in events:
        if operation == EXIT:
            open_sites.pop()
        elif operation in (ENTER, RESUME):
            open_sites.append(site_id)
