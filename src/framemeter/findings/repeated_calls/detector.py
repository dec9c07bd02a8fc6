"""Detects calls that repeat, in every frame, the work of the previous frame.

A call is redundant if the call with the same index in the previous frame had the same key, and so
had a call in an earlier window. This excludes values that are only briefly constant, and chance.
"""

import weakref
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from types import FrameType
from typing import Any, ClassVar

from framemeter.findings.call_evidence import MIN_COST_NS, CallKey, RedundancySample
from framemeter.findings.quantiles import select_quantile
from framemeter.findings.repeated_calls.values import (
    UnknownValueError,
    compute_value_key,
    get_receiver,
)
from framemeter.findings.site_inspector import (
    CallAction,
    CallSiteInspector,
    InspectionContext,
    WindowPhase,
)
from framemeter.format.schema.findings import FindingId
from framemeter.instrumentation.cpython_compat import value_stack
from framemeter.recorder.tracing.state import read_ticks, state

# After the n-th call of a frame is inspected, the next n / SKIP_DIVISOR calls are skipped.
SKIP_DIVISOR = 8
# Once a site has had matching keys, none of this many first calls of a frame is skipped.
UNSKIPPED_CALLS = 32
# Except in a thorough window, a site with no candidate call is disabled after this many calls.
MAX_INSPECTED_CALLS = 48
MAX_KEYS = 1024
MAX_UNCONFIRMED_WINDOWS = 2
MIN_BIAS_SAMPLES = 5
# The time that the two monitoring events add to a timed call.
TIMING_COST_NS = 500


@dataclass(eq=False, repr=False)
class CallSample:
    """An inspected call. Calls with equal `key` do the same work."""

    key: Hashable
    detail: str = ""
    saved_fraction: float = 1.0  # of the call's time, if it is fixed
    has_alpha: bool | None = None
    # The call is not redundant if its result outlives the next frame.
    result: weakref.ref[Any] | None = None
    # A later call that the same fix would save, if its key repeats too.
    follow_up_call: CallSample | None = None
    site_id: int = 0
    weight: int = 1  # the number of calls that this one represents
    elapsed_ticks: int | None = None


class RepeatedCallInspector(CallSiteInspector):
    finding_id: ClassVar[FindingId]
    # The library modules that may lie between the user's line and the call.
    library_prefixes: ClassVar[tuple[str, ...]] = ()

    def __init__(self, callee_name: str, context: InspectionContext) -> None:
        super().__init__(context)
        self.callee_name = callee_name
        self.current_call: CallSample | None = None
        # The sampled calls of this frame and of the window's first frame, by their index.
        self._calls: dict[int, CallSample] = {}
        self._first_frame_calls: dict[int, CallSample] = {}
        self._first_frame_window = 0
        self._was_first_frame_truncated = False
        self._earlier_keys: set[Hashable] = set()
        self._has_candidates = self._had_matching_keys = False
        self._unconfirmed_count = 0
        # An inspected call runs with colder caches than a skipped one. The time into which the
        # skipped calls fit gives a lower bound of that bias.
        self._bias_ticks: list[int] = []
        self._return_tick = 0

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        """Return None if the call cannot be redundant. `values` are a native call's arguments."""
        raise NotImplementedError

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        index, context, previous = self.call_count, self.context, self.current_call
        if previous and previous.elapsed_ticks is not None and previous.weight > 1:
            skipped_call_ticks = (read_ticks() - self._return_tick) // (previous.weight - 1)
            self._bias_ticks.append(previous.elapsed_ticks - skipped_call_ticks)
        if index > MAX_INSPECTED_CALLS and not self._has_candidates and not context.is_thorough:
            return CallAction.DISABLE
        if index >= UNSKIPPED_CALLS or not self._had_matching_keys:
            self.skip_until_count = index + index // SKIP_DIVISOR
        self.current_call = None
        values = (callee is not None and value_stack.read_call_arguments(frame, callee)) or []
        try:
            call = self.sample_call(frame, get_receiver(callee, first_argument), values)
        except UnknownValueError:
            return CallAction.CONTINUE
        if call is None:
            return CallAction.CONTINUE
        caller = frame.f_back if callee is None else frame
        site_id = context.locator.find_site_id(caller, self.library_prefixes)
        if site_id is None:
            return CallAction.CONTINUE
        # Only a hash is kept, so that none of the program's text is.
        call.key, call.site_id = hash((call.key, site_id)), site_id
        call.weight = self.skip_until_count + 1 - index
        self.current_call = self._calls[index] = call
        self._has_candidates = True
        return CallAction.TIME

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        if call := self.current_call:
            call.elapsed_ticks = max(elapsed_ticks - state.convert_to_ticks(TIMING_COST_NS), 0)
            self._return_tick = read_ticks()

    def on_frame_end(self) -> None:
        calls, self._calls, self.current_call = self._calls, {}, None
        first_frame_calls, self._first_frame_calls = self._first_frame_calls, {}
        biases, self._bias_ticks = self._bias_ticks, []
        if len(biases) >= MIN_BIAS_SAMPLES and (bias_ticks := select_quantile(biases, 0.5)) > 0:
            for call in calls.values():
                call.elapsed_ticks = call.elapsed_ticks and max(call.elapsed_ticks - bias_ticks, 0)
        window_number = self.context.window_number
        self.needs_second_frame = self.context.phase is WindowPhase.FIRST_FRAME and bool(calls)
        if self.needs_second_frame:
            self._first_frame_calls, self._first_frame_window = calls, window_number
            self._was_first_frame_truncated = self.is_truncated
        elif calls and self._first_frame_window == window_number:
            self._compare_frames(first_frame_calls, calls)

    def _compare_frames(
        self, previous_calls: dict[int, CallSample], calls: dict[int, CallSample]
    ) -> None:
        is_partial = self.is_truncated or self._was_first_frame_truncated
        samples = defaultdict[int, RedundancySample](
            lambda: RedundancySample(is_partial=is_partial)
        )
        max_cost_ticks: dict[int, float] = {}
        matching_keys, unconfirmed_ticks = set(), 0.0
        for index, call in calls.items():
            if call.elapsed_ticks is None:
                continue
            weight = min(call.weight, self.call_count + 1 - index)
            sample = samples[call.site_id]
            sample.call_count += weight
            saved_ticks = _estimate_saved_ticks(previous_calls.get(index), call)
            if saved_ticks is None:
                continue
            matching_keys.add(call.key)
            cost_ticks = weight * saved_ticks
            if call.key not in self._earlier_keys:
                unconfirmed_ticks += cost_ticks
                continue
            sample.redundant_count += weight
            sample.cost_ticks = (sample.cost_ticks or 0) + cost_ticks
            if cost_ticks >= max_cost_ticks.get(call.site_id, 0):
                max_cost_ticks[call.site_id] = cost_ticks
                sample.detail, sample.has_alpha = call.detail, call.has_alpha
        evidence = self.context.evidence
        for site_id, sample in samples.items():
            evidence.merge_sample(CallKey(self.finding_id, site_id, self.callee_name), sample)
        is_costly = unconfirmed_ticks > state.convert_to_ticks(4 * MIN_COST_NS)
        if is_costly and self._unconfirmed_count < MAX_UNCONFIRMED_WINDOWS:
            self._unconfirmed_count += 1
            evidence.needs_confirmation = True
        if len(self._earlier_keys) > MAX_KEYS:
            self._earlier_keys.clear()
        self._earlier_keys |= matching_keys
        self._has_candidates = self._had_matching_keys = bool(matching_keys)


def _estimate_saved_ticks(previous: CallSample | None, call: CallSample | None) -> float | None:
    """Return the time that a fix would save, or None if `call` does not repeat `previous`."""
    if previous is None or call is None or previous.key != call.key:
        return None
    if previous.elapsed_ticks is None or call.elapsed_ticks is None:
        return None
    if previous.result and previous.result() is not None:
        return None
    # The faster call counts, since the other may have been preempted.
    saved_ticks = call.saved_fraction * min(previous.elapsed_ticks, call.elapsed_ticks)
    return saved_ticks + (_estimate_saved_ticks(previous.follow_up_call, call.follow_up_call) or 0)


class LabelInspector(RepeatedCallInspector):
    """Inspects a Python function with a `text` parameter that creates, draws or sets a label."""

    finding_id = FindingId.REPEATED_TEXT
    library_prefixes = ("pyglet.text", "arcade", "ursina")

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        parameters = dict(frame.f_locals)
        label = parameters.pop("self", None)
        keys = [compute_value_key(parameters.pop("text"))]
        for value in parameters.values():
            try:
                keys.append(compute_value_key(value))
            except UnknownValueError:
                continue  # such as a batch
        return CallSample((*keys, 0 if frame.f_code.co_name == "__init__" else id(label)))
