"""The work that `--gpu`, `--validate` and `bottleneck` add to each hooked OpenGL call."""

from framemeter.graphics.gpu_work import TINY_VERTEX_COUNT, count_primitives, hash_open_user_zones
from framemeter.graphics.opengl import state_tracker
from framemeter.graphics.opengl.state_tracker import ContextState, StateModel
from framemeter.instrumentation import memory, native, source_location
from framemeter.instrumentation.trampolines import CallObserver, NativeCounter, NativeFunction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from framemeter.graphics.opengl.function_table import DrawFunction, StateFunction

_MAX_CALLERS = 2000


class ObserverPair(CallObserver):
    """Lets two observers share a trampoline. Only `inner` may change or skip the call."""

    def __init__(self, inner: CallObserver, outer: CallObserver) -> None:
        self.inner = inner
        self.outer = outer

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        self.outer.before_call(arguments)
        return self.inner.before_call(arguments)

    def after_call(self, arguments: tuple[Any, ...]) -> None:
        self.inner.after_call(arguments)
        self.outer.after_call(arguments)


class ContextTracker:
    """Calls `on_switch` if the current context may have changed, to update the other fields."""

    def __init__(self, on_switch: Callable[[], None]) -> None:
        self.model = StateModel()
        self.on_switch = on_switch
        self.context_getter: NativeFunction | None = None
        self.handle = 0
        # Querying the context costs a system call, which calls closer together than this omit.
        self.min_switch_ticks = 0
        self.last_call_tick = 0

    def enter_call(self) -> ContextState:
        tick = native.read_ticks()
        if tick - self.last_call_tick >= self.min_switch_ticks:
            if self.context_getter is None or self.context_getter.read_pointer() != self.handle:
                self.on_switch()
        self.last_call_tick = tick
        return self.model.context


class CallerStats:
    """The estimated calls from one line, and from the line of user code that led to it."""

    def __init__(self, gl_function: str, frame: FrameType, user_frame: FrameType | None) -> None:
        self.gl_function = gl_function
        self.location = source_location.get_location(frame)
        self.user_location = (
            None if user_frame is None else source_location.get_location(user_frame)
        )
        self.call_count = 0


class CallerSampler:
    """Finds the caller of one call in `sample_interval`, since a stack walk is slow."""

    def __init__(self, sample_interval: int) -> None:
        self.callers: dict[tuple[str, int, int], CallerStats] = {}
        self.sample_interval = sample_interval
        self.calls_until_sample = 1

    def add_call(self, gl_function: str) -> None:
        self.calls_until_sample -= 1
        if self.calls_until_sample > 0:
            return
        self.calls_until_sample = self.sample_interval
        frame = source_location.get_program_frame()
        user_frame = source_location.find_user_frame(frame)
        key = (gl_function, _get_instruction_key(frame), _get_instruction_key(user_frame))
        stats = self.callers.get(key)
        if stats is None:
            if len(self.callers) >= _MAX_CALLERS:
                return
            stats = self.callers[key] = CallerStats(gl_function, frame, user_frame)
        stats.call_count += self.sample_interval


def _get_instruction_key(frame: FrameType | None) -> int:
    return 0 if frame is None else native.get_address(frame.f_code) + frame.f_lasti


class WorkTracker:
    """The state that the observers share. The callbacks start and stop the timing of a span."""

    def __init__(
        self,
        context: ContextTracker,
        begin_span: Callable[[int], None],
        end_span: Callable[[], None],
    ) -> None:
        self.context = context
        self.begin_span = begin_span
        self.end_span = end_span
        self.skips_draws = self.shortens_draws = self.has_unskippable_draws = False
        self.times_zones = False
        self.zone_hash = 0  # of the open span, or 0 if there is none
        self.span_call_count = self.expected_call_count = 0
        self.primitives = NativeCounter()
        self.batch_ends = [NativeCounter() for _ in range(state_tracker.TARGET_CHANGE + 1)]
        self.redundant_calls = NativeCounter()
        self.redundant_callers = CallerSampler(1)

    def add_call_to_span(self) -> None:
        if self.times_zones:
            zone_hash = hash_open_user_zones()
            if zone_hash != self.zone_hash:
                self.begin_span(zone_hash)
        elif not self.zone_hash:
            self.begin_span(1)
        self.span_call_count += 1


class ContextObserver(CallObserver):
    """Only checks for a new context."""

    def __init__(self, tracker: WorkTracker) -> None:
        self.tracker = tracker

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        self.tracker.context.enter_call()
        return arguments


class CallbackObserver(ContextObserver):
    """For calls that are rare enough for Python. `callback` returns the arguments to pass on."""

    def __init__(
        self, tracker: WorkTracker, callback: Callable[[tuple[Any, ...]], tuple[Any, ...]]
    ) -> None:
        self.tracker = tracker
        self.callback = callback

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        self.tracker.context.enter_call()
        return self.callback(arguments)


class StateObserver(ContextObserver):
    def __init__(
        self,
        tracker: WorkTracker,
        name: str,
        function: StateFunction,
        change_counter: NativeCounter | None,
    ) -> None:
        self.tracker = tracker
        self.name = name
        self.update_model = getattr(tracker.context.model, function.method_name)
        self.key = function.key
        self.change_counter = change_counter
        self.redundant_count = 0

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        self.tracker.context.enter_call()
        if not self.update_model(self.key, arguments):
            self.redundant_count += 1
            self.tracker.redundant_calls.value += 1
            self.tracker.redundant_callers.add_call(self.name)
        elif self.change_counter is not None:
            self.change_counter.value += 1
        return arguments


class WorkObserver(ContextObserver):
    """For a call that submits GPU work, such as a clear."""

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        self.tracker.context.enter_call()
        self.tracker.context.model.mark_change(state_tracker.STATE_CHANGE)
        self.tracker.add_call_to_span()
        return arguments

    def after_call(self, arguments: tuple[Any, ...]) -> None:
        if self.tracker.span_call_count == self.tracker.expected_call_count:
            self.tracker.end_span()


class DrawObserver(WorkObserver):
    def __init__(self, tracker: WorkTracker, function: DrawFunction) -> None:
        self.tracker = tracker
        self.vertex_count_index = function.vertex_count_index
        self.instance_count_index = function.instance_count_index
        self.draw_count_index = function.draw_count_index

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        tracker = self.tracker
        context = tracker.context.enter_call()
        batch_ends = tracker.batch_ends[tracker.context.model.end_batch()]
        batch_ends.value += context.has_drawn
        context.has_drawn = True
        tracker.add_call_to_span()
        if self.draw_count_index:
            # The array may be unreadable, since the driver may reject the call without reading it.
            size = 4 * arguments[self.draw_count_index]
            counts = memory.read_memory(arguments[self.vertex_count_index], size) or b""
            for vertex_count in memoryview(counts).cast("i"):
                tracker.primitives.value += count_primitives(arguments[0], vertex_count)
        elif self.vertex_count_index:
            primitive_count = count_primitives(arguments[0], arguments[self.vertex_count_index])
            if self.instance_count_index:
                primitive_count *= max(arguments[self.instance_count_index], 0)
            tracker.primitives.value += primitive_count
        if tracker.skips_draws:
            return None
        return self._shorten_draw(arguments) if tracker.shortens_draws else arguments

    def _shorten_draw(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        values = list(arguments)
        if self.draw_count_index:
            values[self.draw_count_index] = min(values[self.draw_count_index], 1)
        elif self.vertex_count_index:
            index = self.vertex_count_index
            values[index] = min(values[index], TINY_VERTEX_COUNT)
        if self.instance_count_index:
            values[self.instance_count_index] = min(values[self.instance_count_index], 1)
        return tuple(values)


class BeginObserver(DrawObserver):
    """For glBegin, which cannot be skipped, and which allows no timer query before glEnd."""

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        DrawObserver.before_call(self, arguments)
        self.tracker.has_unskippable_draws = True
        return arguments

    def after_call(self, arguments: tuple[Any, ...]) -> None:
        pass


class DisplayListObserver(DrawObserver):
    """For a display list, which may change any state, and so cannot be skipped."""

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        DrawObserver.before_call(self, arguments)
        self.tracker.has_unskippable_draws = True
        self.tracker.context.model.invalidate_state(state_tracker.ALL_STATE, arguments)
        return arguments
