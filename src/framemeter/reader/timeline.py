"""A time range of a capture as one balanced stream of events for each thread."""

import bisect
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from framemeter.format import constants, gaps
from framemeter.format.schema.kinds import GapReason, SiteKind
from framemeter.reader.capture import Capture
from framemeter.reader.events import Events
from framemeter.reader.model import MAX_TIME_NS, Frames, Gap, Site

_NO_CODES = np.empty(0, np.uint32)


@dataclass(frozen=True)
class TimelinePart:
    events: Events
    # The events only open or close the zones that cross an edge of the recorded data.
    is_synthetic: bool = False


class Timeline:
    """The whole capture, or the time range of `rows` of `frames`.

    Each gap is a zone whose site id follows the capture's own ids. The progress callback receives
    the number of events read since its last call.
    """

    def __init__(self, capture: Capture, frames: Frames, rows: range | None = None) -> None:
        self.capture, self.frames, self.rows = capture, frames, rows
        self.report_progress: Callable[[int], object] = lambda count: None
        self.from_ns, self.to_ns = 0, MAX_TIME_NS
        if rows:
            self.from_ns, self.to_ns = int(frames.start_ns[rows[0]]), int(frames.end_ns[rows[-1]])
        elif rows is not None:
            self.to_ns = 0
        self.sites = capture.sites + [
            Site(len(capture.sites) + index, SiteKind.GAP, name, "", 0, "", "", False, 0)
            for index, name in enumerate(gaps.ZONE_NAMES)
        ]
        self.muted = np.isin(np.arange(len(self.sites)), list(capture.muted_ns))
        self.frame_thread = (
            int(frames.thread[rows[0] if rows else 0])
            if len(frames)
            else min(capture.chunks, default=1)
        )
        # The thread that runs the frames comes first.
        self.threads = {
            thread: capture.threads.get(thread, f"thread {thread}")
            for thread in (self.frame_thread, *sorted(capture.chunks))
        } | {gaps.LEVEL_THREAD: gaps.LEVEL_THREAD_NAME}

    def count_events(self) -> int:
        """Return the number of events in the chunks that overlap the range."""
        return sum(
            chunk.header.item_count
            for chunks in self.capture.chunks.values()
            for chunk in chunks
            if chunk.end_ns > self.from_ns and chunk.start_ns < self.to_ns
        )

    def find_overlapping_rows(self, frames: Frames) -> range:
        """Return the rows of `frames`, which may be any series, that overlap the range."""
        if frames is self.frames and self.rows is not None:
            return self.rows
        first = np.searchsorted(frames.end_ns, self.from_ns, "right")
        return range(int(first), int(np.searchsorted(frames.start_ns, self.to_ns)))

    def iterate_parts(self, thread: int) -> Iterator[TimelinePart]:
        """Yield contiguous parts. The last one leaves no zone open."""
        possible_gaps = self._list_possible_gaps(thread)
        previous: Events | None = None
        depth = 0
        for events, is_contiguous in self.capture.iterate_events(thread, self.from_ns, self.to_ns):
            if not is_contiguous or len(events.stack) != depth:
                yield from self._fill_discontinuity(previous, possible_gaps, events.from_ns)
                if len(events.stack):
                    yield _create_synthetic_part(events.from_ns, _NO_CODES, events.stack)
            yield TimelinePart(events)
            entries_and_exits = int(np.count_nonzero(events.codes < constants.SKIP))
            exits = int(np.count_nonzero(events.codes == constants.EXIT))
            previous, depth = events, len(events.stack) + entries_and_exits - 2 * exits
            self.report_progress(len(events.codes))
        yield from self._fill_discontinuity(previous, possible_gaps, self.to_ns)

    def _list_possible_gaps(self, thread: int) -> list[Gap]:
        """Return the reason for each range that may lack events. For a chunk it is damage."""
        capture = self.capture
        if thread == gaps.LEVEL_THREAD:
            level_gaps = gaps.iterate_level_gaps(capture.levels, 0, capture.duration_ns)
            return [Gap(thread, *gap) for gap in level_gaps]
        chunks = capture.chunks.get(thread, [])
        chunk_gaps = [
            Gap(thread, chunk.start_ns, chunk.end_ns, GapReason.DAMAGED) for chunk in chunks
        ]
        return sorted(capture.list_gaps(thread) + chunk_gaps, key=lambda gap: gap.end_ns)

    def _fill_discontinuity(
        self, previous: Events | None, possible_gaps: list[Gap], until_ns: int
    ) -> Iterator[TimelinePart]:
        """Close the zones that `previous` left open, and yield the gaps that follow it."""
        time_ns = previous.to_ns if previous else self.from_ns
        if previous and len(stack := previous.slice_by_time(time_ns + 1, time_ns + 1).stack):
            yield _create_synthetic_part(time_ns, stack, np.full_like(stack, constants.EXIT))
        first_index = bisect.bisect(possible_gaps, time_ns, key=lambda gap: gap.end_ns)
        for index in range(first_index, len(possible_gaps)):
            gap = possible_gaps[index]
            start_ns, time_ns = max(gap.start_ns, time_ns), min(gap.end_ns, until_ns)
            if start_ns >= until_ns:
                break
            if time_ns > start_ns:
                site_id = len(self.capture.sites) + gaps.REASONS.index(gap.reason)
                codes = np.array([constants.ENTER | site_id, constants.EXIT], np.uint32)
                times = np.array([start_ns, time_ns])
                yield TimelinePart(
                    Events(start_ns, time_ns, _NO_CODES, times[:0], times, codes, [])
                )


def _create_synthetic_part(
    time_ns: int, stack: NDArray[np.uint32], codes: NDArray[np.uint32]
) -> TimelinePart:
    stack_ns, times = np.full(len(stack), time_ns), np.full(len(codes), time_ns)
    return TimelinePart(Events(time_ns, time_ns, stack, stack_ns, times, codes, []), True)


def make_times_unique(parts: Iterable[TimelinePart]) -> Iterator[TimelinePart]:
    """Separate simultaneous events by a nanosecond, for readers that sort by time alone."""
    last_ns = -1
    for part in parts:
        offsets_ns = np.arange(1, len(part.events.codes) + 1)
        times = part.events.time_ns - offsets_ns
        times[:1] = np.maximum(times[:1], last_ns)
        np.maximum.accumulate(times, out=times)
        times += offsets_ns
        last_ns = int(times[-1]) if len(times) else last_ns
        to_ns = max(part.events.to_ns, last_ns)
        yield TimelinePart(
            dataclasses.replace(part.events, time_ns=times, to_ns=to_ns), part.is_synthetic
        )


def find_frame_rows(frames: Frames, first: int, last: int) -> range:
    """Return the rows of the frames whose numbers are from `first` to `last`, inclusive."""
    start = int(np.searchsorted(frames.number, max(min(first, MAX_TIME_NS), -1)))
    return range(
        start, int(np.searchsorted(frames.number, max(min(last, MAX_TIME_NS), -1), "right"))
    )
