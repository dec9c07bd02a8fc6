"""Detects Python loops that read or write one pixel at a time.

Inspecting each of 100,000 calls would cause a hitch. A window's first frame therefore counts only
enough calls to know that they are many and close together. Its second frame times the whole loop.
"""

from itertools import pairwise
from types import FrameType

from framemeter.findings.call_evidence import CallKey, RedundancySample
from framemeter.findings.quantiles import select_quantile
from framemeter.findings.site_inspector import (
    CallAction,
    CallSiteInspector,
    InspectionContext,
    WindowPhase,
)
from framemeter.format.schema.findings import FindingId
from framemeter.instrumentation import source_location
from framemeter.instrumentation.cpython_compat import value_stack
from framemeter.instrumentation.cpython_compat.bytecode import find_outermost_for_loop, is_in_loop
from framemeter.recorder.tracing.state import read_ticks, state

MIN_CALLS = 500
# Counting MIN_CALLS and inspecting their samples must fit the call inspector's MIN_TIME_LIMIT_NS.
SAMPLE_INTERVAL_CALLS = 100
# If its calls are further apart, a loop spends most of its time on something else.
MAX_CALL_INTERVAL_NS = 9_000
# Consecutive calls of a loop over an image are at most this many pixels apart.
MAX_STRIDE_PIXELS = 8
# A loop over scattered positions must spend this fraction of its time in the call.
MIN_SCATTERED_FRACTION = 0.15
# The loop may be in this many nested user functions, counted from the one that makes the call.
MAX_CALLER_DEPTH = 3


class PixelCallInspector(CallSiteInspector):
    def __init__(self, callee_name: str, context: InspectionContext) -> None:
        super().__init__(context)
        self._callee_name = callee_name
        self._sample_start_ticks: list[int] = []
        self._call_ticks: list[int] = []
        self._position: tuple[int, ...] = ()
        self._scattered_count = 0
        self._dense_window = 0  # the last window whose first frame had many close calls
        self._site_id: int | None = None
        self._loop_start_tick = self._first_run_ticks = self._run_count = 0

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        if self.context.phase is WindowPhase.FIRST_FRAME:
            return self._sample_position(_read_position(frame, callee))
        if self._dense_window == self.context.window_number and self.call_count == 1:
            self._start_loop_timing(frame.f_back if callee is None else frame)
        return CallAction.DISABLE

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        self._call_ticks.append(elapsed_ticks)

    def on_frame_end(self) -> None:
        if self._site_id is not None:
            # Later runs of the loop are assumed to take as long as the first.
            cost_ticks = self._first_run_ticks * self._run_count or None
            self.context.evidence.merge_sample(
                CallKey(FindingId.PER_PIXEL_LOOP, self._site_id, self._callee_name),
                RedundancySample(MIN_CALLS, MIN_CALLS, cost_ticks, is_partial=True),
            )
        self._sample_start_ticks, self._call_ticks, self._site_id = [], [], None
        self._first_run_ticks = self._run_count = self._scattered_count = 0

    def _sample_position(self, position: tuple[int, ...]) -> CallAction:
        """Inspect two consecutive calls in every SAMPLE_INTERVAL_CALLS, and time the second."""
        if self.call_count % SAMPLE_INTERVAL_CALLS == 1:
            self._sample_start_ticks.append(read_ticks())
            self._position = position
            if self.call_count <= MIN_CALLS:
                return CallAction.CONTINUE
            if self._is_dense():
                self.needs_second_frame, self._dense_window = True, self.context.window_number
            return CallAction.DISABLE
        distances = [abs(new - old) for new, old in zip(position, self._position, strict=False)]
        self._scattered_count += max(distances, default=0) > MAX_STRIDE_PIXELS
        self.skip_until_count = self.call_count + SAMPLE_INTERVAL_CALLS - 2
        return CallAction.TIME

    def _is_dense(self) -> bool:
        intervals = [end - start for start, end in pairwise(self._sample_start_ticks)]
        call_interval_ticks = select_quantile(intervals, 0.5) / SAMPLE_INTERVAL_CALLS
        if call_interval_ticks >= state.convert_to_ticks(MAX_CALL_INTERVAL_NS):
            return False
        if self._scattered_count <= len(intervals) // 2:
            return True
        return min(self._call_ticks, default=0) > MIN_SCATTERED_FRACTION * call_interval_ticks

    def _start_loop_timing(self, frame: FrameType | None) -> None:
        """Time the widest `for` loop around the call. Without one, the cost stays unknown."""
        locator = self.context.locator
        self._site_id = locator.find_site_id(frame, ())
        if self._site_id is None:
            return
        for _ in range(MAX_CALLER_DEPTH):
            if frame is None or not source_location.is_user_code(frame.f_code.co_filename):
                return
            code = frame.f_code
            main_loop_offset = locator.main_loop_offsets.get(id(code))
            loop_offset = find_outermost_for_loop(code, frame.f_lasti, main_loop_offset)
            if loop_offset is not None:
                # A loop with several pixel calls is reported once.
                if not self.context.request_loop_ends(code, loop_offset, self._on_loop_end):
                    self._site_id = None
                self._loop_start_tick = read_ticks()
                return
            if main_loop_offset is not None or is_in_loop(code, frame.f_lasti):
                return
            frame = frame.f_back

    def _on_loop_end(self) -> None:
        self._first_run_ticks = self._first_run_ticks or read_ticks() - self._loop_start_tick
        self._run_count += 1


def _read_position(frame: FrameType, callee: object) -> tuple[int, ...]:
    """Return the call's first two integers, or fewer if its arguments cannot be read."""
    values = (
        frame.f_locals.get("args")
        if callee is None
        else value_stack.read_call_arguments(frame, callee)
    )
    if type(values) is not list and type(values) is not tuple:
        return ()
    parts = [part for value in values for part in (value if type(value) is tuple else [value])]
    return tuple([part for part in parts if type(part) is int][:2])
