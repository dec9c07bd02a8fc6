"""The detector that passes calls of selected callables to their `CallSiteInspector`s.

Events are enabled only in code that contains an inspected call site, and stay enabled. Between
windows, each site disables its own event the next time it runs, which costs nothing from then on.
A window restarts only the code that has disabled events. Code that has not run for an hour thus
still has its events, and is noticed as soon as it runs.
"""

import sys
import weakref
from collections.abc import Generator
from types import CodeType, FrameType

from framemeter.findings.call_schedule import CallSchedule
from framemeter.findings.monitoring_client import MonitoringClient
from framemeter.findings.site_inspector import (
    CallAction,
    CallSiteInspector,
    InspectionContext,
    InspectorFactory,
    WindowPhase,
)
from framemeter.instrumentation import callees, errors, source_location
from framemeter.instrumentation.unpatched import thread as _thread
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.state import is_compiled, read_ticks, state

# A window may add the largest of these three to a frame.
MIN_TIME_LIMIT_NS = 500_000
BUDGET_FRACTION = 0.12
WORK_FRACTION = 0.2
# A callback that takes longer was preempted, so the excess does not count towards the limit.
MAX_CHARGE_NS = 300_000
# The approximate cost of only counting a call, with the cold caches that a game leaves.
COUNTING_COST_NS = 600
# The time that each recorded event inside a timed call adds to the call.
EVENT_COST_NS = 550 if is_compiled() else 1100
MAX_INSPECTORS = 5000
MAX_WINDOW_REQUESTS = 2  # for each inspector
MAX_OTHER_THREAD_CALLS = 64

_DISABLE = sys.monitoring.DISABLE
_events = sys.monitoring.events
_FUNCTION_EVENTS = _events.PY_START | _events.PY_RETURN
# The offset in the key of a whole function's inspector. No instruction has an odd offset.
_FUNCTION_OFFSET = 1


class CallInspector:
    def __init__(
        self, client: MonitoringClient, context: InspectionContext, schedule: CallSchedule
    ) -> None:
        self._client, self._context, self._schedule = client, context, schedule
        self._spent_ticks = self._limit_ticks = 0  # in this window
        # By the id of a native callee's identity, which each entry keeps alive.
        self._factories: dict[int, tuple[object, InspectorFactory]] = {}
        # A key is the id of a code object plus an offset, and so an address within that object.
        self._inspectors: dict[int, CallSiteInspector] = {}
        self._timed_inspectors: dict[int, CallSiteInspector] = {}
        # Invalid arguments also fail an inspection. That is an internal error only if the call
        # then succeeds.
        self._inspection_errors: dict[int, str] = {}
        self._called_inspectors: list[CallSiteInspector] = []  # in this frame
        # The code objects that have inspectors, with the inspectors' offsets, by their id.
        self._inspected_code: dict[int, tuple[weakref.ref[CodeType], list[int]]] = {}
        self._disabled_code_ids: set[int] = set()
        client.set_hook(_events.CALL, self._on_call)
        client.set_hook(_events.C_RETURN, self._on_native_return)
        client.set_hook(_events.C_RAISE, self._on_native_raise)
        client.set_hook(_events.PY_START, self._on_start)
        client.set_hook(_events.PY_RETURN, self._on_return)

    def register_factory(self, target: object, factory: InspectorFactory) -> None:
        """Create an inspector for a Python `target`, or for each call site of a native one."""
        identity = callees.get_identity(callees.resolve_callee(target))
        if type(identity) is CodeType:
            self._context.locator.inspected_code_ids.add(id(identity))
            self._add_inspector(identity, _FUNCTION_OFFSET, factory(self._context))
        else:
            self._factories[id(identity)] = identity, factory

    def on_new_call_site(self, code: CodeType, offset: int, identity: object) -> None:
        entry = self._factories.get(id(identity))
        if entry and id(code) + offset not in self._inspectors:
            inspector = entry[1](self._context)
            inspector.callee_identity = identity
            self._add_inspector(code, offset, inspector)

    def get_due_frame(self) -> int:
        return self._schedule.get_due_frame()

    def sample_window(self) -> Generator[None]:
        context, evidence = self._context, self._context.evidence
        self._spent_ticks = 0
        context.is_thorough = self._schedule.start_window()
        try:
            self._enter_phase(WindowPhase.FIRST_FRAME)
            yield
            self._enter_phase(WindowPhase.SECOND_FRAME)
            yield
            self._enter_phase(WindowPhase.IDLE)
        finally:
            if context.phase:
                context.set_phase(WindowPhase.IDLE)
        cost_ns = self._spent_ticks / state.ticks_per_ns
        self._schedule.end_window(cost_ns, evidence.needs_confirmation)
        evidence.needs_confirmation = False

    def stop_timing(self, frame: FrameType) -> None:
        """If `frame` belongs to a Python function that is being timed, end its timing now."""
        self._finish_call(read_ticks(), id(frame.f_code) + _FUNCTION_OFFSET, frame)

    def close(self) -> None:
        for reference, _ in list(self._inspected_code.values()):
            if code := reference():
                self._client.disable_events(code, _FUNCTION_EVENTS | _events.CALL)
        self._inspected_code.clear()
        self._inspectors.clear()

    def _add_inspector(self, code: CodeType, offset: int, inspector: CallSiteInspector) -> None:
        if len(self._inspectors) < MAX_INSPECTORS and self._client.is_available():
            self._inspectors[id(code) + offset] = inspector
            inspector.code_id = id(code)
            if id(code) not in self._inspected_code:
                reference = weakref.KeyedRef(code, self._on_code_collected, id(code))
                self._inspected_code[id(code)] = reference, []
            self._inspected_code[id(code)][1].append(offset)
            self._restart_events(id(code))

    def _on_code_collected(self, reference: weakref.KeyedRef[int, CodeType]) -> None:
        for offset in self._inspected_code.pop(reference.key, (None, []))[1]:
            self._inspectors.pop(reference.key + offset, None)
        self._context.locator.inspected_code_ids.discard(reference.key)

    def _restart_events(self, code_id: int) -> None:
        """Enable a code object's events again, which undoes every DISABLE."""
        if (entry := self._inspected_code.get(code_id)) and (code := entry[0]()):
            events = _FUNCTION_EVENTS if _FUNCTION_OFFSET in entry[1] else 0
            if len(entry[1]) > bool(events):
                events |= _events.CALL
            self._client.disable_events(code, events)
            self._client.enable_events(code, events)

    def _enter_phase(self, phase: WindowPhase) -> None:
        start_tick, context = read_ticks(), self._context
        called, self._called_inspectors = self._called_inspectors, []
        for inspector in called:
            errors.call_guarded(inspector.on_frame_end)
            self._charge_counting(inspector)
            inspector.call_count = inspector.skip_until_count = inspector.charged_count = 0
            inspector.is_truncated = False
        self._timed_inspectors.clear()
        self._inspection_errors.clear()
        context.set_phase(phase)
        code_ids: set[int] = set()
        if phase is WindowPhase.FIRST_FRAME:
            context.window_number += 1
            context.locator.record_main_loop()
            code_ids = self._disabled_code_ids
        elif phase is WindowPhase.SECOND_FRAME:
            code_ids = {inspector.code_id for inspector in called if inspector.needs_second_frame}
            code_ids &= self._disabled_code_ids
        else:
            context.evidence.end_window()
        limit_ticks = state.convert_to_ticks(
            max(MIN_TIME_LIMIT_NS, BUDGET_FRACTION * state.budget_ns)
        )
        limit_ticks = max(limit_ticks, int(WORK_FRACTION * main_series.typical_work_ticks))
        self._limit_ticks = self._spent_ticks + limit_ticks
        self._disabled_code_ids = self._disabled_code_ids - code_ids
        for code_id in code_ids:
            self._restart_events(code_id)
        self._spent_ticks += read_ticks() - start_tick

    def _on_call(self, code: CodeType, offset: int, callee: object, argument: object) -> object:
        inspector = self._inspectors.get(id(code) + offset)
        if inspector is None:
            return _DISABLE
        if inspector.call_count < inspector.skip_until_count:
            inspector.call_count += 1
            return None
        return self._inspect_call(inspector, id(code) + offset, sys._getframe(1), callee, argument)

    def _on_start(self, code: CodeType, offset: int) -> object:
        key = id(code) + _FUNCTION_OFFSET
        inspector = self._inspectors.get(key)
        if inspector is None:
            return _DISABLE
        if inspector.call_count < inspector.skip_until_count:
            inspector.call_count += 1
            return None
        return self._inspect_call(inspector, key, sys._getframe(1), None, None)

    def _inspect_call(
        self,
        inspector: CallSiteInspector,
        key: int,
        frame: FrameType,
        callee: object,
        first_argument: object,
    ) -> object:
        start_tick, buffer, phase = read_ticks(), main_series.buffer, self._context.phase
        self._timed_inspectors.pop(key, None)
        self._inspection_errors.pop(key, None)
        inspector.frame_id = 0
        is_sampled = phase is WindowPhase.FIRST_FRAME or (phase and inspector.needs_second_frame)
        is_active = is_sampled or inspector.is_active_between_windows
        if not (state.is_tracing and is_active and (buffer or inspector.is_active_in_startup)):
            self._disabled_code_ids.add(id(frame.f_code))
            self._request_window_if_new(inspector)
            return _DISABLE
        action = CallAction.CONTINUE
        if buffer is None or buffer.ident == _thread.get_ident():
            try:
                identity = inspector.callee_identity
                if phase and not self._count_call(inspector):
                    action = CallAction.DISABLE
                elif callee is identity or callees.resolve_callee(callee) is identity:
                    action = inspector.inspect_call(frame, callee, first_argument)
            except RecursionError:
                pass
            except Exception as error:
                errors.reraise_program_error(error)
                self._inspection_errors[key] = repr(error)
        elif not inspector.is_active_between_windows:
            # The main loop's thread may run this line too, so the event is not disabled at once.
            inspector.other_thread_count += 1
            if inspector.other_thread_count % MAX_OTHER_THREAD_CALLS == 0:
                action = CallAction.DISABLE
        self._charge_overhead(read_ticks() - start_tick)
        if action is CallAction.DISABLE:
            self._disabled_code_ids.add(id(frame.f_code))
            return _DISABLE
        if action is CallAction.TIME and buffer:
            self._timed_inspectors[key] = inspector
            inspector.frame_id = id(frame)
            inspector.buffer_generation = buffer.generation
            inspector.buffer_event_count = buffer.event_count
            inspector.start_tick = read_ticks()
        return None

    def _request_window_if_new(self, inspector: CallSiteInspector) -> None:
        """Request an early window for a site that runs now, but did not in the last window."""
        is_new = inspector.last_window != self._context.window_number > 0
        if is_new and inspector.window_request_count < MAX_WINDOW_REQUESTS:
            inspector.window_request_count += 1
            self._schedule.request_early_window()

    def _count_call(self, inspector: CallSiteInspector) -> bool:
        """Return whether the window has time left to inspect the call."""
        if not inspector.call_count:
            self._called_inspectors.append(inspector)
            inspector.last_window = self._context.window_number
        self._charge_counting(inspector)
        count = inspector.call_count + 1
        inspector.call_count = inspector.charged_count = inspector.skip_until_count = count
        # Each site's first call is always inspected, so that one busy line cannot hide the others.
        inspector.is_truncated = (
            self._spent_ticks > self._limit_ticks
            and count > 1
            and not inspector.is_active_between_windows
        )
        return not inspector.is_truncated

    def _charge_counting(self, inspector: CallSiteInspector) -> None:
        if skipped_count := inspector.call_count - inspector.charged_count:
            self._spent_ticks += state.convert_to_ticks(COUNTING_COST_NS) * skipped_count

    def _charge_overhead(self, ticks: int) -> None:
        self._spent_ticks += min(ticks, state.convert_to_ticks(MAX_CHARGE_NS))
        if main_series.buffer is not None:
            main_series.buffer.overhead_ticks += ticks

    def _on_native_return(self, code: CodeType, offset: int, callee: object, _: object) -> None:
        if self._timed_inspectors or self._inspection_errors:
            self._finish_call(read_ticks(), id(code) + offset, sys._getframe(1))

    def _on_native_raise(self, code: CodeType, offset: int, callee: object, _: object) -> None:
        self._timed_inspectors.pop(id(code) + offset, None)
        self._inspection_errors.pop(id(code) + offset, None)

    def _on_return(self, code: CodeType, offset: int, value: object) -> object:
        key = id(code) + _FUNCTION_OFFSET
        if self._timed_inspectors or self._inspection_errors:
            # The line timer may have forwarded the event, so the frame's depth is unknown.
            self._finish_call(read_ticks(), key, source_location.get_program_frame())
        # If the function's PY_START is disabled, both events are restarted together.
        is_disabled = key not in self._inspectors or id(code) in self._disabled_code_ids
        return _DISABLE if is_disabled else None

    def _finish_call(self, end_tick: int, key: int, frame: FrameType) -> None:
        if error_text := self._inspection_errors.pop(key, None):
            errors.report_internal_error(error_text)
        inspector = self._timed_inspectors.get(key)
        if inspector is None or inspector.frame_id != id(frame):
            return
        self._timed_inspectors.pop(key, None)
        elapsed_ticks, buffer = end_tick - inspector.start_tick, main_series.buffer
        if buffer and buffer.generation == inspector.buffer_generation:
            event_count = buffer.event_count - inspector.buffer_event_count
            event_ticks = state.convert_to_ticks(event_count * EVENT_COST_NS)
            elapsed_ticks = max(elapsed_ticks - event_ticks, elapsed_ticks // 2)
        errors.call_guarded(inspector.on_return, frame, elapsed_ticks)
        self._charge_overhead(read_ticks() - end_tick)
