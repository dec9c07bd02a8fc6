"""Selects the time ranges whose zones the flight recorder keeps."""

import math
from collections import deque
from dataclasses import dataclass

from framemeter.format.frame_rules import HITCH_FACTOR, HITCH_WINDOW_FRAMES
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.state import state

# How many frames are kept on each side of a possible hitch.
CONTEXT_FRAMES = 3
NORMAL_FRAME_PERIOD_NS = 10e9
MIN_HANG_NS = 0.5e9
MAX_RANGES = 512
# Ranges are ordered only roughly by their end, so a search continues this far past its start.
SEARCH_MARGIN_NS = 2e9


@dataclass(slots=True)
class _TimeRange:
    start_tick: int
    end_tick: int
    priority: int  # the duration of its slow frame; the lowest priority is evicted first


class FlightSelector:
    """Selects the ranges around frames that may be hitches, and one normal frame periodically."""

    def __init__(self) -> None:
        self.decided_tick = 0  # no later hitch can select a time before this
        self._ranges: deque[_TimeRange] = deque(maxlen=MAX_RANGES)
        # Both are by series: its latest frames, and the range that later frames still extend.
        self._previous_frames: dict[int, deque[FinishedFrame]] = {}
        self._open_ranges: dict[int, tuple[_TimeRange, int]] = {}
        self._next_normal_tick = 0

    def add_frame(self, frame: FinishedFrame) -> None:
        previous = self._previous_frames.setdefault(frame.series, deque(maxlen=HITCH_WINDOW_FRAMES))
        open_range, remaining_frames = self._open_ranges.pop(frame.series, (None, 0))
        context_start = (previous[-min(CONTEXT_FRAMES, len(previous))] if previous else frame).start
        if _may_be_hitch(frame, previous):
            open_range = _TimeRange(context_start, frame.end, frame.end - frame.start)
            remaining_frames = CONTEXT_FRAMES + 1
            self._ranges.append(open_range)
        elif frame.start >= self._next_normal_tick and previous:
            self._next_normal_tick = frame.start + state.convert_to_ticks(NORMAL_FRAME_PERIOD_NS)
            self._ranges.append(_TimeRange(frame.start, frame.end, 0))
        if open_range:
            open_range.end_tick = frame.end
            if remaining_frames > 1:
                self._open_ranges[frame.series] = (open_range, remaining_frames - 1)
        previous.append(frame)
        if frame.series == min(self._previous_frames):
            self.decided_tick = context_start

    def select_hung_frame(self, current_tick: int) -> None:
        """Select the unfinished frame if it has hung, since the player may kill the program."""
        if self._previous_frames:
            start_tick = self._previous_frames[min(self._previous_frames)][-1].end
            duration = current_tick - start_tick
            if duration > state.convert_to_ticks(max(MIN_HANG_NS, 2 * state.budget_ns)):
                self._ranges.append(_TimeRange(start_tick, current_tick, duration))

    def get_priority(self, start_tick: int, end_tick: int) -> int | None:
        """Return the highest priority of the selected ranges that overlap, or None if none does."""
        priorities = []
        for selected in reversed(self._ranges):
            if selected.end_tick < start_tick - state.convert_to_ticks(SEARCH_MARGIN_NS):
                break
            if selected.start_tick < end_tick and start_tick < selected.end_tick:
                priorities.append(selected.priority)
        return max(priorities, default=None)


def _may_be_hitch(frame: FinishedFrame, previous: deque[FinishedFrame]) -> bool:
    # The median around a frame is never below the shortest frame before it, whatever follows.
    # So this bound misses no hitch, and does not wait for frames that a crash would lose.
    budget_ns = state.fixed_budget_ns or min(frame.budget_ns or math.inf, state.budget_ns)
    max_typical_ticks = (frame.end - frame.start) / HITCH_FACTOR
    if max_typical_ticks <= state.convert_to_ticks(budget_ns):
        return False
    return len(previous) < HITCH_WINDOW_FRAMES or any(
        other.end - other.start < max_typical_ticks for other in previous
    )
