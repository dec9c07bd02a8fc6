"""Times error checks and redundant state calls. These run for each call of a sampled frame."""

from framemeter.graphics.opengl import gl_driver, state_tracker
from framemeter.graphics.opengl.call_observers import CallerSampler, ContextTracker
from framemeter.instrumentation import native
from framemeter.instrumentation.trampolines import CallObserver, NativeCounter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from framemeter.graphics.opengl.function_table import StateFunction

_CALLER_SAMPLE_INTERVAL = 17


class TimedErrorCheck:
    """Replaces a ctypes function's `errcheck`, and totals its calls and its time."""

    def __init__(
        self,
        original_check: Callable[..., Any],
        call_counter: NativeCounter,
        tick_counter: NativeCounter,
    ) -> None:
        self.original_check = original_check
        self.call_counter = call_counter
        self.tick_counter = tick_counter

    def __call__(self, *arguments: Any) -> Any:
        start_tick = native.read_ticks()
        result = self.original_check(*arguments)
        self.tick_counter.value += native.read_ticks() - start_tick
        self.call_counter.value += 1
        return result


class RedundancyTracker:
    """The totals of the state calls that the GL filter would check."""

    def __init__(self) -> None:
        self.context = ContextTracker(self.update_context)
        self.callers = CallerSampler(_CALLER_SAMPLE_INTERVAL)
        self.thread_token = 0
        self.has_several_threads = False
        self.set_limits(0, 0)
        self.reset_totals()

    def set_limits(self, max_gap_ticks: int, preemption_ticks: int) -> None:
        # If nonzero, a gap this long between calls invalidates the model.
        self.max_gap_ticks = max_gap_ticks
        # A call that takes this long was preempted, and is not timed.
        self.preemption_ticks = preemption_ticks

    def reset_totals(self) -> None:
        self.call_count = self.redundant_count = 0
        self.decision_ticks = self.redundant_driver_ticks = 0
        self.callers.callers.clear()

    def invalidate_model(self) -> None:
        self.context.model.invalidate_state(state_tracker.ALL_STATE, ())

    def update_context(self) -> None:
        current = gl_driver.get_current_context()
        self.context.handle = current.handle if current else 0
        self.context.context_getter = current.system.context_getter if current else None
        self.invalidate_model()

    def measure_since(self, start_tick: int) -> int:
        elapsed_ticks = native.read_ticks() - start_tick
        return elapsed_ticks if elapsed_ticks < self.preemption_ticks else 0


class RedundancyObserver(CallObserver):
    """Checks a state call as the filter would, times that check, and always passes the call on."""

    def __init__(self, tracker: RedundancyTracker, function: StateFunction) -> None:
        self.tracker = tracker
        self.update_model = getattr(tracker.context.model, function.method_name)
        self.key = function.key
        self.driver_start_tick = 0

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        tracker = self.tracker
        start_tick = native.read_ticks()
        if tracker.thread_token != native.get_thread_token():
            tracker.has_several_threads = tracker.has_several_threads or tracker.thread_token != 0
            tracker.thread_token = native.get_thread_token()
        if 0 < tracker.max_gap_ticks <= start_tick - tracker.context.last_call_tick:
            tracker.invalidate_model()
        tracker.context.enter_call()
        is_redundant = not self.update_model(self.key, arguments)
        tracker.call_count += 1
        tracker.decision_ticks += tracker.measure_since(start_tick)
        if is_redundant:
            tracker.redundant_count += 1
            tracker.callers.add_call("")
            self.driver_start_tick = native.read_ticks()
        return arguments

    def after_call(self, arguments: tuple[Any, ...]) -> None:
        if self.driver_start_tick:
            tracker = self.tracker
            tracker.redundant_driver_ticks += tracker.measure_since(self.driver_start_tick)
            self.driver_start_tick = 0
