# cython: annotation_typing=True
"""Call hooks and functions that record a loop's frames, its waits and its target rate."""

from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import callees, native, source_location
from framemeter.instrumentation.cpython_compat import value_stack
from framemeter.instrumentation.trampolines import NativeCounter
from framemeter.recorder.tracing import frame_hooks, frames, sites, threads
from framemeter.recorder.tracing.call_hooks import CallHook
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import reset_hooks, state

# Reading a limiter's argument is the costliest part of a frame, so it is done only this often.
_RATE_READ_INTERVAL_FRAMES = 16
_WAIT = SiteKind.WAIT
_MIN_PACING_FRAMES = 5
_MAX_PACING_GAP_FRAMES = 30
_MULTIPLE_PRESENTS_TIMEOUT_NS = 500e6
_Integer = int  # compiled, `int` would rule out the C type that pacing.pxd gives


def set_target_rate(frames_per_second: object) -> None:
    """Derives the current frame's budget from the rate that the program requests of its engine.

    A value that is not a plausible rate, such as None or 0, is ignored.
    """
    _request_budget(_compute_budget_ns(frames_per_second))


def record_wait(buffer: ThreadEventBuffer, elapsed_ticks: _Integer) -> None:
    """Adds to the pacing wait of the thread's frame. A negative value corrects an earlier one."""
    buffer.wait_ticks += elapsed_ticks


def record_present(buffer: ThreadEventBuffer, elapsed_ticks: _Integer) -> None:
    """Adds to the present time of the thread's frame."""
    buffer.present_ticks += elapsed_ticks


def record_rate_limit() -> None:
    """Records that the engine limits the rate of this frame, so that no sleep counts as pacing."""
    _loop.last_limited_frame = main_series.count


def record_loop_tick() -> None:
    """Records one iteration of the main loop, so that the next present ends a frame."""
    _loop.record_tick()


def end_frame(buffer: ThreadEventBuffer) -> bool:
    """Ends the current frame. Returns False instead if the program calls `fm.frame()` itself."""
    if main_series.has_explicit_boundaries:
        return False
    main_series.mark_boundary(buffer)
    return True


def end_series_frame(name: str, frames_per_second: float) -> None:
    """Ends a frame of the series `name`, unless the program calls `fm.frame(name)` itself."""
    series = frames.get_or_create_series(name)
    if series is not None and not series.has_explicit_boundaries:
        series.requested_budget_ns = round(1e9 / frames_per_second)
        series.mark_boundary(threads.get_current_buffer())


def _compute_budget_ns(rate: object) -> int:
    number = callees.get_number(rate)
    return round(1e9 / number) if number and 1e-3 <= number <= 1e6 else 0


def _request_budget(budget_ns: _Integer) -> None:
    if budget_ns:
        main_series.requested_budget_ns = max(main_series.requested_budget_ns, budget_ns)
        state.budget_ns = state.fixed_budget_ns or main_series.requested_budget_ns


def _flush_while_idle() -> None:
    """Wakes the writer if a flush is due, since the program does not need the GIL during a wait."""
    if native.read_ticks() > state.flush_due_tick:
        state.wake_writer()


class MainLoopState:
    """Groups presents by limiter tick, since some programs present several times per tick."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.has_ticked = False  # whether limiter ticks have separated the frames so far
        self.present_count = 0  # since the last tick
        self.presents_per_tick = 0
        self.limiter_site: TracedSite | None = None
        self.next_rate_read_frame = self.budget_ns = 0
        self.has_rate_limit = False
        self.last_limited_frame = -2  # the last frame in which the engine's limiter had a rate

    def record_tick(self) -> None:
        self.has_ticked = True
        if self.present_count:
            self.presents_per_tick = self.present_count
            self.present_count = 0

    def count_present(self) -> bool:
        self.present_count += 1
        if self.has_ticked and self.present_count > 1 and main_series.start:
            # This is either another present of the same tick, or a new loop with no limiter.
            timeout_ns = (
                _MULTIPLE_PRESENTS_TIMEOUT_NS if self.presents_per_tick > 1 else state.budget_ns
            )
            if native.read_ticks() - main_series.start < state.convert_to_ticks(timeout_ns):
                return False
            self.has_ticked = False
        return True


_loop = MainLoopState()
_before_present_hooks = frame_hooks.before_present.hooks
_after_present_hooks = frame_hooks.after_present.hooks
# Counters of the program's calls, to which calls in an overhead block must not add.
program_call_counters: list[NativeCounter] = []


def reset_loop_state() -> None:
    program_call_counters.clear()
    _loop.reset()


class OverheadZone:
    """A block of framemeter's own work, such as the overlay, that is not charged to the game."""

    def __init__(self, name: str) -> None:
        self._site = sites.intern_site(SiteKind.OVERHEAD, name)
        self._counts: list[int] = []

    def __enter__(self) -> None:
        self._counts = [counter.value for counter in program_call_counters]
        threads.get_current_buffer().enter_zone(self._site, self._site.id)

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        for counter, count in zip(program_call_counters, self._counts, strict=False):
            counter.value = count
        buffer = threads.get_current_buffer()
        if buffer.get_site(buffer.depth) is self._site:
            buffer.overhead_ticks += buffer.finish_zone()


class PresentHook(CallHook):
    """Hooks an engine's present call, which ends a frame unless the program calls `fm.frame`."""

    kind = SiteKind.PRESENT

    def __init__(self) -> None:
        self._call: tuple[object, object] = (None, None)

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        if _before_present_hooks:
            frame_hooks.before_present.call(callee, first_argument)
        if _after_present_hooks:
            self._call = (callee, first_argument)
        buffer.enter_zone(site, key)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        buffer.present_ticks += elapsed_ticks
        if _after_present_hooks:
            call, self._call = self._call, (None, None)
            frame_hooks.after_present.call(*call)
        if not failed and not main_series.has_explicit_boundaries and _loop.count_present():
            main_series.mark_boundary(buffer)


class WaitHook(CallHook):
    """Hooks an event loop's idle wait."""

    kind: str = SiteKind.WAIT

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        buffer.enter_zone(site, key)
        if site.kind is _WAIT:
            _flush_while_idle()

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        if site.kind is _WAIT:
            buffer.wait_ticks += elapsed_ticks


class LimiterHook(WaitHook):
    """Hooks a native frame limiter whose only argument is the rate."""

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        buffer.enter_zone(site, key)
        if main_series.buffer is not None and main_series.buffer is not buffer:
            return
        _loop.record_tick()
        if _loop.limiter_site is not site or main_series.count >= _loop.next_rate_read_frame:
            values = value_stack.read_call_arguments(source_location.get_program_frame(), callee)
            rate = values[len(values) - 1] if values else None
            _loop.limiter_site = site
            _loop.next_rate_read_frame = main_series.count + _RATE_READ_INTERVAL_FRAMES
            _loop.has_rate_limit = values is None or bool(callees.get_number(rate))
            _loop.budget_ns = _compute_budget_ns(rate)
        if _loop.has_rate_limit:
            _loop.last_limited_frame = main_series.count
            _request_budget(_loop.budget_ns)
            _flush_while_idle()


class _SleepHistory:
    """The history of one call site that sleeps."""

    def __init__(self) -> None:
        self.last_frame = -2
        self.consecutive_frames = 0
        self.fixed_period_frames = 0
        self.seconds = self.wake_seconds = self.period_seconds = 0.0
        self.is_pacing = False

    def add_sleep(self, seconds: object) -> None:
        self.consecutive_frames = (
            self.consecutive_frames + 1 if main_series.count == self.last_frame + 1 else 1
        )
        self.last_frame = main_series.count
        if type(seconds) is not float:
            return
        # A limiter sleeps for a different time in each frame, so that it wakes at a fixed period.
        wake_seconds = native.read_ticks() / state.ticks_per_ns / 1e9 + seconds
        period_seconds = wake_seconds - self.wake_seconds
        has_fixed_period = (
            seconds != self.seconds
            and abs(period_seconds - self.period_seconds) < 0.03 * period_seconds
        )
        self.fixed_period_frames = self.fixed_period_frames + 1 if has_fixed_period else 0
        self.seconds, self.wake_seconds, self.period_seconds = seconds, wake_seconds, period_seconds


class SleepHook(WaitHook):
    """Hooks a sleep, which counts as work unless it is the loop's limiter.

    A sleep is the limiter if the engine's limiter is unused, it runs in consecutive frames, and
    either the main loop calls it directly or its duration is computed for a fixed period.
    """

    kind = SiteKind.BLOCKING

    def __init__(self) -> None:
        self._histories_by_site: dict[int, _SleepHistory] = {}

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        if self._is_pacing(buffer, site, first_argument):
            site = site.get_alternate_site(SiteKind.WAIT)
            _loop.record_tick()
        super().on_enter(buffer, site, key, callee, first_argument)

    def _is_pacing(self, buffer: ThreadEventBuffer, site: TracedSite, duration: object) -> bool:
        if main_series.buffer is not buffer or main_series.count - _loop.last_limited_frame <= 1:
            return False
        if (history := self._histories_by_site.get(site.id)) is None:
            history = self._histories_by_site[site.id] = _SleepHistory()
        is_still_pacing = (
            history.is_pacing and main_series.count - history.last_frame <= _MAX_PACING_GAP_FRAMES
        )
        if history.last_frame != main_series.count:
            history.add_sleep(duration)
        top = buffer.depth
        is_in_main_loop = (
            top == 0
            or buffer.get_start_tick(top) <= main_series.start
            or buffer.get_site(top).is_coroutine
        )
        is_regular = history.consecutive_frames >= min(_MIN_PACING_FRAMES, main_series.count + 1)
        history.is_pacing = (
            is_still_pacing
            or (is_regular and is_in_main_loop)
            or history.fixed_period_frames >= _MIN_PACING_FRAMES
        )
        return history.is_pacing


reset_hooks.add(reset_loop_state)
