"""Detects files that are loaded repeatedly, and fonts that are built repeatedly.

Loads are few and slow, and often follow an event such as a shot. They are therefore inspected
between sampling windows too.
"""

import os
from collections import deque
from collections.abc import Hashable
from pathlib import PosixPath, WindowsPath
from types import FrameType
from typing import Any

from framemeter.findings.call_evidence import CallKey, RedundancySample
from framemeter.findings.call_locator import ANY_LIBRARY
from framemeter.findings.quantiles import select_quantile
from framemeter.findings.repeated_calls.values import UnknownValueError, compute_value_key
from framemeter.findings.site_inspector import CallAction, CallSiteInspector, InspectionContext
from framemeter.format.schema.findings import FindingId
from framemeter.instrumentation.cpython_compat import value_stack
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.state import read_ticks, state

# A sample needs repeated loads in this many frames, over this span, with no longer gap than this.
MIN_FRAMES = 8
MIN_SPAN_FRAMES = 30
MAX_GAP_FRAMES = 90
# After a sample with this many loads per frame, a site is disabled until the next window.
BACKOFF_LOADS_PER_FRAME = 0.5
MAX_PATH_LENGTH = 1024
MAX_FILES = 512
MAX_LINES = 256
# A level may load thousands of files. Further loads in a frame count as copies of the last one.
MAX_LOADS_PER_FRAME = 200
MAX_FOLLOW_UP_DELAY_NS = 100_000
MAX_UNRELATED_CALLS = 64


class LoadHistory:
    """The loads of one line."""

    def __init__(self) -> None:
        self.file_name = ""
        self.last_frame = 0  # with a repeated load
        self.last_frame_count = 0  # the repeated loads in `last_frame`
        # Estimates of each load's later cost: a new font, for one, must draw its glyphs again.
        self.deferred_ticks: deque[float] = deque(maxlen=9)
        # For each key, the frame of its last load and whether that load was a repeat.
        self._last_loads: dict[Hashable, tuple[int, bool]] = {}
        self._frame_ticks: list[int] = []  # the cost in each frame that had repeats
        self._first_frame = self._repeat_count = 0
        self._has_sampled = False

    def add_load(self, key: Hashable, frame_number: int) -> bool:
        """Record a load, and return whether it repeats one from a recent, earlier frame."""
        load_frame, was_repeat = self._last_loads.get(key, (-MAX_GAP_FRAMES - 1, False))
        gap_frames = frame_number - load_frame
        is_repeat = gap_frames <= MAX_GAP_FRAMES if gap_frames else was_repeat
        if len(self._last_loads) >= MAX_FILES:
            self._last_loads.clear()
        self._last_loads[key] = frame_number, is_repeat
        if not is_repeat:
            return False
        if not self._is_repeating(frame_number):
            self._first_frame, self._frame_ticks, self._repeat_count = frame_number, [], 0
        if not self._frame_ticks or frame_number != self.last_frame:
            self.last_frame, self.last_frame_count = frame_number, 0
            self._frame_ticks.append(0)
        self._repeat_count += 1
        self.last_frame_count += 1
        return True

    def add_cost(self, ticks: int) -> None:
        if self._frame_ticks:
            self._frame_ticks[-1] += ticks

    def add_uninspected_load(self) -> None:
        """Count one more repeat, at the mean cost of this frame's."""
        self.add_cost(self._frame_ticks[-1] // self.last_frame_count)
        self._repeat_count += 1
        self.last_frame_count += 1

    def take_sample(self, frame_number: int) -> RedundancySample | None:
        """Return a sample if there are enough repeats. Call it before a frame's first load."""
        span_frames = frame_number - self._first_frame
        is_long_enough = len(self._frame_ticks) >= MIN_FRAMES and span_frames >= MIN_SPAN_FRAMES
        if not is_long_enough or not self._is_repeating(frame_number):
            return None
        frame_ticks, self._frame_ticks, self._has_sampled = self._frame_ticks, [], True
        # Some loads may have been preempted, so the slowest quarter is capped.
        cap_ticks = select_quantile(frame_ticks, 0.75)
        deferred_ticks = select_quantile(self.deferred_ticks or [0.0], 0.5) * self._repeat_count
        cost_ticks = sum([min(ticks, cap_ticks) for ticks in frame_ticks]) + deferred_ticks
        load_count = self._repeat_count / span_frames
        return RedundancySample(load_count, load_count, cost_ticks / span_frames, self.file_name)

    def awaits_first_sample(self, frame_number: int) -> bool:
        return not self._has_sampled and self._is_repeating(frame_number)

    def clear(self) -> None:
        self._last_loads.clear()
        self._frame_ticks.clear()

    def _is_repeating(self, frame_number: int) -> bool:
        return bool(self._frame_ticks) and frame_number - self.last_frame <= MAX_GAP_FRAMES


class RecentLoads:
    """The latest repeated loads, to which later calls add their cost."""

    def __init__(self) -> None:
        self.history: LoadHistory | None = None
        self.font_history: LoadHistory | None = None
        self.end_tick = 0


class LoadInspector(CallSiteInspector):
    """`parameter` names a Python loader's file parameter, or is "args" for `*args`.

    A native loader takes the file as its first argument.
    """

    is_active_between_windows = True

    def __init__(
        self,
        finding_id: FindingId,
        callee_name: str,
        parameter: str,
        recent_loads: RecentLoads,
        context: InspectionContext,
    ) -> None:
        super().__init__(context)
        self._finding_id, self._callee_name, self._parameter = finding_id, callee_name, parameter
        self._recent_loads = recent_loads
        self._histories: dict[int, LoadHistory] = {}  # by site id
        self._current_history: LoadHistory | None = None
        self._frame_number = self._frame_load_count = 0

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        if main_series.count != self._frame_number:
            self._frame_number, self._frame_load_count, self._current_history = (
                main_series.count,
                0,
                None,
            )
            if self._submit_samples() and not self.context.phase:
                return CallAction.DISABLE
        self._frame_load_count += 1
        if self._frame_load_count > MAX_LOADS_PER_FRAME:
            if self._current_history:
                self._current_history.add_uninspected_load()
            return CallAction.CONTINUE
        self._current_history, histories = None, self._histories
        caller = frame.f_back if callee is None else frame
        site_id = self.context.locator.find_site_id(caller, ANY_LIBRARY)
        if site_id is None or (site_id not in histories and len(histories) >= MAX_LINES):
            return CallAction.CONTINUE
        history = histories.get(site_id) or histories.setdefault(site_id, LoadHistory())
        try:
            file_name, key = _identify_load(self._read_arguments(frame, callee, first_argument))
        except UnknownValueError:
            return CallAction.CONTINUE
        if not history.add_load(key, self._frame_number):
            return CallAction.CONTINUE
        history.file_name = file_name
        self._current_history = history
        return CallAction.TIME

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        if history := self._current_history:
            history.add_cost(elapsed_ticks)
            self._recent_loads.history, self._recent_loads.end_tick = history, read_ticks()
            if self._finding_id is FindingId.FONT_IN_LOOP:
                self._recent_loads.font_history = history

    def _submit_samples(self) -> bool:
        """Return whether to back off, because every line is sampled and the loads are frequent."""
        load_count, awaits_sample = 0.0, False
        for site_id, history in self._histories.items():
            if sample := history.take_sample(self._frame_number):
                key = CallKey(self._finding_id, site_id, self._callee_name)
                self.context.evidence.add_sample(key, sample)
                load_count += sample.call_count
            awaits_sample = awaits_sample or history.awaits_first_sample(self._frame_number)
        if load_count < BACKOFF_LOADS_PER_FRAME or awaits_sample:
            return False
        for history in self._histories.values():
            history.clear()
        return True

    def _read_arguments(
        self, frame: FrameType, callee: object, first_argument: object
    ) -> list[Any]:
        """Return the file, followed by the arguments that distinguish loads of that file."""
        if callee is not None:
            return value_stack.read_call_arguments(frame, callee) or [first_argument]
        parameters = frame.f_locals
        file = parameters[self._parameter]
        numbers = [each for each in parameters.values() if type(each) is int or type(each) is float]
        return [*file, *numbers] if self._parameter == "args" else [file, *numbers]


def _identify_load(values: list[Any]) -> tuple[str, Hashable]:
    """Return the file's name, or "" for data in memory, and a key that is equal for equal loads."""
    path: Any = values[0] if values else None
    is_text = (type(path) is str or type(path) is bytes) and len(path) <= MAX_PATH_LENGTH
    if not (is_text or type(path) is PosixPath or type(path) is WindowsPath):
        return "", hash(compute_value_key(values))
    try:
        # A file that is rewritten, such as a camera's latest picture, must be read again.
        modified_ns = os.stat(path).st_mtime_ns
    except OSError, ValueError:
        modified_ns = 0
    return os.fsdecode(path), (hash(compute_value_key(values)), modified_ns)


class LoadFollowUpInspector(CallSiteInspector):
    """Adds a call such as `convert` to the cost of the repeated load that directly precedes it."""

    is_active_between_windows = True

    def __init__(self, recent_loads: RecentLoads, context: InspectionContext) -> None:
        super().__init__(context)
        self._recent_loads = recent_loads
        self._unrelated_count = 0

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        if read_ticks() - self._recent_loads.end_tick < state.convert_to_ticks(
            MAX_FOLLOW_UP_DELAY_NS
        ):
            self._unrelated_count = 0
            return CallAction.TIME
        self._unrelated_count += 1
        if self._unrelated_count % MAX_UNRELATED_CALLS:
            return CallAction.CONTINUE
        return CallAction.DISABLE

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        if history := self._recent_loads.history:
            history.add_cost(elapsed_ticks)
        self._recent_loads.end_tick = 0
