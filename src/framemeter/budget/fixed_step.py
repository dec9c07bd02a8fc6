"""A fixed-timestep loop, with the catch-up algorithm of XNA and MonoGame."""

import time
from collections.abc import Awaitable, Callable, Iterator
from types import CoroutineType
from typing import NamedTuple

from framemeter.budget import idle_gc
from framemeter.budget.loop_recorder import LoopRecorder, WaitZone
from framemeter.budget.sim_stats import SimStats
from framemeter.budget.validation import (
    ClockFunction,
    check_callable,
    check_number,
    get_rounding_tolerance,
)
from framemeter.format.budget_counters import SIM_DROPPED_MS
from framemeter.recorder.tracing import counters

MAX_CATCH_UP_SECONDS = 0.5
MAX_CATCH_UP_STEPS = 1000
SLOW_LAG_STEPS = 5
# The fraction of each step that `spare_ms` reserves for the end of the tick and for jitter.
RESERVED_STEP_FRACTION = 0.03
# The wait ends after this many consecutive sleeps that do not advance the clock.
MAX_STALLED_SLEEPS = 32


class StepTime(NamedTuple):
    """The argument of `update` and `draw`.

    Attributes:
        elapsed: The simulated seconds that this update, or this draw's tick, covers.
        total: The sum of `elapsed` over the completed updates.
        running_slowly: Whether the loop is persistently behind.
        fraction: The clock's progress into the next step, from 0 to 1.
    """

    elapsed: float
    total: float
    running_slowly: bool
    fraction: float


type StepCallback = Callable[[StepTime], object]
type _Call = tuple[StepCallback, StepTime]


class _FixedStepBase:
    """The stepping algorithm. The synchronous and asyncio subclasses sleep and make the calls."""

    def __init__(
        self, rate: float, clock: ClockFunction, fixed: bool, wait: bool, stats: SimStats | None
    ) -> None:
        rate = check_number("rate", rate, 0.001, 1_000_000)
        if not isinstance(stats, SimStats | None):
            raise TypeError(f"stats must be a SimStats, not {stats!r}")
        self._clock = check_callable("clock", clock)
        self._step = step = 1 / rate
        self.stats = stats or SimStats(1000 * step, clock=clock)
        self.total = self.dropped_seconds = 0.0
        self.updates = self.draws = 0
        self.running_slowly = False
        self._is_fixed, self._is_paced = fixed, wait
        # The limit must exceed one step, or the time of every late wake-up would be dropped.
        self._max_catch_up_seconds = min(MAX_CATCH_UP_SECONDS, MAX_CATCH_UP_STEPS * step)
        if step >= MAX_CATCH_UP_SECONDS:
            self._max_catch_up_seconds = 1.5 * step
        self._max_lag_steps = max(round(self._max_catch_up_seconds / step), SLOW_LAG_STEPS)
        self._lag_steps = self._reset_count = 0
        self._accumulated_seconds = self._seconds_since_update = 0.0
        self._last_clock_time: float | None = None
        self._is_running = False
        self._loop_recorder = LoopRecorder(rate)
        if wait:
            idle_gc.paced_loops.add(self)

    @property
    def step(self) -> float:
        """The duration of one step, in seconds."""
        return self._step

    @property
    def fraction(self) -> float:
        """The interpolation factor between the states of the last two updates, from 0 to 1."""
        return min(self._accumulated_seconds / self._step, 1.0) if self._is_fixed else 1.0

    @property
    def spare_ms(self) -> float:
        """The milliseconds of work that can start now without delaying the next step."""
        seconds = self._step * (1 - RESERVED_STEP_FRACTION) - self._accumulated_seconds
        if self._last_clock_time is not None:
            seconds -= max(self._clock() - self._last_clock_time, 0.0)
        return 1000 * max(seconds, 0.0)

    def reset(self) -> None:
        """Discards the time since the last update, so that a load or a pause is not caught up."""
        self._last_clock_time = self._clock()
        self._accumulated_seconds = self._seconds_since_update = 0.0
        self._lag_steps, self.running_slowly = 0, False
        self._reset_count += 1
        self.stats.restart()

    def stop(self) -> None:
        """Makes `run` return after the current tick."""
        self._is_running = False

    def _begin_tick(self) -> None:
        if self._last_clock_time is None:
            idle_gc.start_policy()
            self.reset()
        self._loop_recorder.record_tick(self._is_paced)
        if self._is_paced and idle_gc.is_enabled() and self._loop_recorder.is_primary:
            idle_seconds = self.spare_ms / 1000
            if idle_seconds:
                with self.stats._sleep_timer:
                    idle_gc.collect_for_loop(idle_seconds)
            else:
                idle_gc.collect_for_loop(0.0)

    def _accumulate_time(self) -> bool:
        """Adds the time since the last clock reading. Returns whether the clock advanced."""
        now, previous = self._clock(), self._last_clock_time
        self._last_clock_time = now
        if previous is None or not now > previous:
            return False
        self._seconds_since_update += now - previous
        self._accumulated_seconds += now - previous
        # Snap to a whole number of steps, so that rounding errors do not accumulate.
        whole_steps_seconds = round(self._accumulated_seconds / self._step) * self._step
        if abs(self._accumulated_seconds - whole_steps_seconds) <= get_rounding_tolerance(now):
            self._accumulated_seconds = whole_steps_seconds
        return True

    def _iterate_sleeps(self) -> Iterator[float]:
        """Yields sleep durations, in seconds, until one step has accumulated."""
        self._accumulate_time()
        stalled_count = 0
        while self._is_paced and self._accumulated_seconds < self._step:
            yield self._step - self._accumulated_seconds
            stalled_count = 0 if self._accumulate_time() else stalled_count + 1
            if stalled_count == MAX_STALLED_SLEEPS:
                self._accumulated_seconds = self._step

    def _iterate_calls(self, update: StepCallback, draw: StepCallback | None) -> Iterator[_Call]:
        """Yields the tick's calls. A call counts as completed when the generator resumes."""
        step = self._step
        if self._is_fixed:
            self._accumulated_seconds = self._limit_catch_up(self._accumulated_seconds)
            step_count = int(self._accumulated_seconds / step + 1e-9)
            elapsed = step
        else:
            # Keeping the remainder holds the rate, but a variable step never catches up.
            if not step <= self._accumulated_seconds < 2 * step:
                self._accumulated_seconds = step
            step_count, elapsed = 1, self._limit_catch_up(self._seconds_since_update)
        self._seconds_since_update = 0.0
        reset_count = self._reset_count
        for _ in range(step_count):
            self._accumulated_seconds = max(self._accumulated_seconds - step, 0.0)
            reported_elapsed = elapsed if self.updates else 0.0
            self._loop_recorder.end_series_frame("update")
            yield update, self._create_step_time(reported_elapsed)
            # A product stays exact where a sum would drift.
            self.total = self.updates * step if self._is_fixed else self.total + reported_elapsed
            self.updates += 1
            if self._reset_count != reset_count:
                step_count = 1
                break
        if self._is_fixed:
            self._update_lag(step_count)
        if draw is not None:
            self._loop_recorder.end_series_frame("draw")
            yield draw, self._create_step_time(step_count * elapsed)
            self.draws += 1
        self.stats._measure_frame(self._loop_recorder.is_primary)

    def _limit_catch_up(self, seconds: float) -> float:
        if seconds <= self._max_catch_up_seconds:
            return seconds
        self.dropped_seconds += seconds - self._max_catch_up_seconds
        if self._loop_recorder.is_primary:
            counters.count(SIM_DROPPED_MS, 1000 * (seconds - self._max_catch_up_seconds))
        return self._max_catch_up_seconds

    def _update_lag(self, step_count: int) -> None:
        self._lag_steps = min(self._lag_steps + max(step_count - 1, 0), self._max_lag_steps)
        if self._lag_steps >= SLOW_LAG_STEPS:
            self.running_slowly = True
        elif not self._lag_steps:
            self.running_slowly = False
        if step_count == 1 and self._lag_steps:
            self._lag_steps -= 1

    def _create_step_time(self, elapsed: float) -> StepTime:
        # StepTime's constructor is generated Python code, which would appear in a capture.
        return tuple.__new__(StepTime, (elapsed, self.total, self.running_slowly, self.fraction))


class FixedStep(_FixedStepBase):
    """Calls `update` at a fixed rate, catching up after a slow frame, and `draw` once per tick.

    Args:
        rate: Steps per second.
        clock: A function that returns the time in seconds.
        sleep: A function that sleeps for the given seconds.
        fixed: If False, each tick has one update, whose `elapsed` is the measured time.
        wait: If False, a tick never sleeps and may run no update. Use this with vsync.
        stats: The statistics to update. The default has this loop's step and clock.
    """

    def __init__(
        self,
        rate: float = 60,
        clock: ClockFunction = time.perf_counter,
        sleep: Callable[[float], object] = time.sleep,
        *,
        fixed: bool = True,
        wait: bool = True,
        stats: SimStats | None = None,
    ) -> None:
        self._sleep = check_callable("sleep", sleep)
        super().__init__(rate, clock, fixed, wait, stats)
        self._wait_zone = WaitZone("FixedStep wait")

    def tick(self, update: StepCallback, draw: StepCallback | None = None) -> None:
        """Waits for the next step, calls `update` once per due step, and then calls `draw`."""
        self._begin_tick()
        for seconds in self._iterate_sleeps():
            with self.stats._sleep_timer, self._wait_zone:
                self._sleep(seconds)
        for callback, step_time in self._iterate_calls(update, draw):
            result = callback(step_time)
            if type(result) is CoroutineType:
                result.close()
                raise TypeError(f"{callback!r} is a coroutine function, which needs AsyncFixedStep")

    def run(self, update: StepCallback, draw: StepCallback | None = None) -> None:
        """Calls `tick` until `stop` is called."""
        self._is_running = True
        while self._is_running:
            self.tick(update, draw)


class AsyncFixedStep(_FixedStepBase):
    """`FixedStep` for asyncio. `update` and `draw` may be plain or coroutine functions.

    The arguments are those of `FixedStep`, but `sleep` is awaited and defaults to `asyncio.sleep`.
    """

    def __init__(
        self,
        rate: float = 60,
        clock: ClockFunction = time.perf_counter,
        sleep: Callable[[float], Awaitable[object]] | None = None,
        *,
        fixed: bool = True,
        wait: bool = True,
        stats: SimStats | None = None,
    ) -> None:
        import asyncio

        self._sleep = asyncio.sleep if sleep is None else check_callable("sleep", sleep)
        super().__init__(rate, clock, fixed, wait, stats)

    async def tick(self, update: StepCallback, draw: StepCallback | None = None) -> None:
        self._begin_tick()
        seconds = 0.0
        for seconds in self._iterate_sleeps():
            # No wait zone here: other tasks run meanwhile, and their time is work.
            with self.stats._sleep_timer:
                await self._sleep(seconds)
        if not seconds:
            await self._sleep(0)  # let other tasks run even when the loop is behind
        for callback, step_time in self._iterate_calls(update, draw):
            result = callback(step_time)
            if result is not None and isinstance(result, Awaitable):
                await result

    async def run(self, update: StepCallback, draw: StepCallback | None = None) -> None:
        """Awaits `tick` until `stop` is called."""
        self._is_running = True
        while self._is_running:
            await self.tick(update, draw)
