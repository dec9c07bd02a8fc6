"""Follows the recent frames: their statistics, the compact graph's bars and the hitches."""

import itertools
import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from operator import attrgetter

from framemeter.format import frame_rules
from framemeter.overlay.frame_tree import RetainedFrame, retain_frame
from framemeter.recorder.history import convert_ticks_to_ms
from framemeter.recorder.tracing import counters, frames
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.state import state

_ONE_PERCENT_LOW_FRAMES = 1000
_MEAN_WINDOW_NS = 0.5e9
_MAX_BARS = 200


@dataclass(frozen=True)
class RecentStatistics:
    """The 1% low, and the means over the last half second."""

    fps: float
    one_percent_low_fps: float
    frame_ms: float
    work_ms: float
    overhead_ms: float


@dataclass(frozen=True)
class RecentHitch:
    """A hitch, and the frame with the median duration before it."""

    hitch: RetainedFrame
    baseline: RetainedFrame


def get_net_ticks(frame: FinishedFrame) -> int:
    """Return the duration of `frame` less framemeter's overhead."""
    return frame.end - frame.start - frame.overhead


def get_work_ms(frame: FinishedFrame) -> float:
    return convert_ticks_to_ms(
        frame_rules.compute_work(frame.end - frame.start, frame.wait, frame.overhead)
    )


def get_counter_value(frame: FinishedFrame, name: str) -> float | None:
    for counter, value in zip(counters.table, frame.counters, strict=False):
        if counter.name == name:
            return None if math.isnan(value) else value
    return None


def filter_by_series(
    main_frames: list[FinishedFrame], series: frames.LiveSeries
) -> list[FinishedFrame]:
    """Return those of `main_frames` during which a frame of `series` ended."""
    get_end = attrgetter("end")
    ends = {bisect_left(main_frames, frame.end, key=get_end): frame.end for frame in series.recent}
    return [
        main_frames[index]
        for index, end in ends.items()
        if index < len(main_frames) and main_frames[index].start <= end
    ]


class FrameTimeline:
    def __init__(self) -> None:
        # For each bar, the slowest of the frames that it covers.
        self.bar_frames: deque[FinishedFrame] = deque(maxlen=_MAX_BARS)
        self.hitch_indices: set[int] = set()
        self.last_hitch: RecentHitch | None = None
        self._bar_start_tick = 0
        self._processed_count = 0
        # The frames after a new one do not exist yet, so the hitch window is a trailing one.
        self._hitch_window: deque[FinishedFrame] = deque(maxlen=frame_rules.HITCH_WINDOW_FRAMES)
        self._durations: deque[int] = deque(maxlen=_ONE_PERCENT_LOW_FRAMES)

    def process_new_frames(self, min_bar_ns: float) -> None:
        frame_count = frames.main_series.count
        new_count, self._processed_count = frame_count - self._processed_count, frame_count
        newest_first = list(itertools.islice(reversed(frames.main_series.recent), new_count))
        min_bar_ticks, budget_ticks = (
            state.convert_to_ticks(min_bar_ns),
            state.convert_to_ticks(state.budget_ns),
        )
        for frame in reversed(newest_first):
            net_ticks = get_net_ticks(frame)
            # The first test spares most frames a call.
            if net_ticks > frame_rules.HITCH_FACTOR * budget_ticks and self._hitch_window:
                window = map(get_net_ticks, self._hitch_window)
                if frame_rules.is_hitch_in_window(net_ticks, budget_ticks, window):
                    self._record_hitch(frame)
            if frame.start - self._bar_start_tick >= min_bar_ticks or not self.bar_frames:
                self._bar_start_tick = frame.start
                self.bar_frames.append(frame)
            elif net_ticks > get_net_ticks(self.bar_frames[-1]):
                self.bar_frames[-1] = frame
            self._hitch_window.append(frame)
            self._durations.append(frame.end - frame.start)

    def _record_hitch(self, frame: FinishedFrame) -> None:
        baseline = sorted(self._hitch_window, key=get_net_ticks)[len(self._hitch_window) // 2]
        self.last_hitch = RecentHitch(retain_frame(frame), retain_frame(baseline))
        self.hitch_indices.add(frame.index)
        if len(self.hitch_indices) > 2 * frames.RECENT_FRAMES:
            self.hitch_indices = set(sorted(self.hitch_indices)[-frames.RECENT_FRAMES :])

    def compute_statistics(self) -> RecentStatistics | None:
        if not self._durations or not state.is_counting:
            return None
        window_ticks = state.convert_to_ticks(_MEAN_WINDOW_NS)
        frame_count = total_ticks = wait_ticks = overhead_ticks = 0
        for frame in reversed(frames.main_series.recent):
            frame_count += 1
            total_ticks += frame.end - frame.start
            wait_ticks += frame.wait
            overhead_ticks += frame.overhead
            if total_ticks >= window_ticks:
                break
        work_ticks = frame_rules.compute_work(total_ticks, wait_ticks, overhead_ticks)
        return RecentStatistics(
            fps=1000 * frame_count / convert_ticks_to_ms(total_ticks or 1),
            one_percent_low_fps=frame_rules.compute_one_percent_low_fps(
                sorted(self._durations), state.convert_to_ticks(1e9)
            ),
            frame_ms=convert_ticks_to_ms(total_ticks) / frame_count,
            work_ms=convert_ticks_to_ms(work_ticks) / frame_count,
            overhead_ms=convert_ticks_to_ms(overhead_ticks) / frame_count,
        )
