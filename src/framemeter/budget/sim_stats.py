"""Simulation statistics, as defined by OpenSimulator's corrected metrics."""

import time
from collections import deque
from contextlib import AbstractContextManager

from framemeter.budget.loop_recorder import LoopRecorder, WaitZone
from framemeter.budget.validation import (
    ClockFunction,
    check_callable,
    check_integer,
    check_number,
    get_rounding_tolerance,
)
from framemeter.format.budget_counters import SIM_GAUGES, SIM_OVERRUNS, SimFigures
from framemeter.instrumentation.hook_list import HookList
from framemeter.recorder.tracing import counters
from framemeter.recorder.tracing.state import state

MAX_WINDOW_FRAMES = 1000

type _Statistic = float | None


class Stopwatch:
    """Sums the time in its `with` blocks, which may nest and may span a frame boundary."""

    def __init__(self, clock: ClockFunction) -> None:
        self._clock = clock
        self._depth = 0
        self._start_time = self._seconds = 0.0

    def __enter__(self) -> None:
        if not self._depth:
            self._start_time = self._clock()
        self._depth += 1

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._seconds += max(self._clock() - self._start_time, 0.0)

    def take_seconds(self, now: float) -> float:
        """Returns the accumulated time, and resets it to zero."""
        seconds = self._seconds + (max(now - self._start_time, 0.0) if self._depth else 0.0)
        self._seconds, self._start_time = 0.0, now
        return seconds


class _SleepBlock:
    def __init__(self, stopwatch: Stopwatch) -> None:
        self._blocks = (stopwatch, WaitZone("SimStats wait"))

    def __enter__(self) -> None:
        for block in self._blocks:
            block.__enter__()

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        for block in self._blocks:
            block.__exit__(error_type, error, traceback)


class SimStats:
    """Measures Sim FPS, Physics FPS, frame times and time dilation.

    Args:
        target_ms: The target frame time.
        frames: The number of recent frames that the times are averaged over.
        heartbeat_seconds: The interval at which the two rates are recomputed.
        clock: A function that returns the time in seconds.
    """

    def __init__(
        self,
        target_ms: float = 1000 / 60,
        *,
        frames: int = 10,
        heartbeat_seconds: float = 3,
        clock: ClockFunction = time.perf_counter,
    ) -> None:
        self.target_ms = check_number("target_ms", target_ms, 0.001, 3_600_000)
        self.frame_count = 0
        self.overruns = 0
        # Called after each frame with its duration and its work, in seconds.
        self.frame_hooks: HookList[float, float] = HookList()
        self._heartbeat_seconds = check_number("heartbeat_seconds", heartbeat_seconds, 0)
        self._clock = check_callable("clock", clock)
        window_size = check_integer("frames", frames, 1, MAX_WINDOW_FRAMES)
        self._recent_frames: deque[tuple[float, float, float]] = deque(maxlen=window_size)
        self._physics_timer = Stopwatch(clock)
        self._sleep_timer = Stopwatch(clock)
        self._loop_recorder = LoopRecorder(1000 / self.target_ms)
        self._has_physics = self._has_heartbeat = False
        self._rates: tuple[_Statistic, _Statistic] = (None, None)
        self._dilation: _Statistic = None
        self.restart()

    def restart(self) -> None:
        """Starts the frame and the heartbeat now, to exclude earlier time such as loading."""
        self._frame_start = self._interval_start = now = self._clock()
        self._interval_frame_count = self._interval_update_count = 0
        self._physics_timer.take_seconds(now)
        self._sleep_timer.take_seconds(now)

    def physics(self, updates: int = 1) -> AbstractContextManager[None]:
        """Returns a context manager that times `updates` physics updates, or preparation if 0."""
        if type(updates) is not int or updates < 0:
            updates = check_integer("updates", updates, 0, 10**9)
        self._has_physics = True
        self._interval_update_count += updates
        return self._physics_timer

    def sleeping(self) -> AbstractContextManager[None]:
        """Returns a context manager for a custom loop's wait. `FixedStep` does not need it."""
        return _SleepBlock(self._sleep_timer)

    def end_frame(self) -> None:
        """Ends a frame of a custom loop. `FixedStep` does not need it."""
        self._measure_frame(self._loop_recorder.is_primary)
        self._loop_recorder.record_tick(is_paced=True)

    def _measure_frame(self, record_counters: bool) -> None:
        now = self._clock()
        total_seconds = max(now - self._frame_start, 0.0)
        self._frame_start = now
        physics_seconds = self._physics_timer.take_seconds(now)
        sleep_seconds = self._sleep_timer.take_seconds(now)
        simulation_seconds = max(total_seconds - physics_seconds - sleep_seconds, 0.0)
        work_seconds, target_seconds = physics_seconds + simulation_seconds, self.target_ms / 1000
        self._recent_frames.append((total_seconds, physics_seconds, simulation_seconds))
        self._dilation = work_seconds / target_seconds
        is_overrun = work_seconds > target_seconds + get_rounding_tolerance(now)
        self.frame_count += 1
        self.overruns += is_overrun
        self._update_rates(now)
        self.frame_hooks.call(total_seconds, work_seconds)
        if record_counters and state.is_counting:
            counters.count(SIM_OVERRUNS, is_overrun)
            for name, value in zip(SIM_GAUGES.values(), self._compute_statistics(), strict=True):
                if value is not None:
                    counters.gauge(name, value)

    def _update_rates(self, now: float) -> None:
        self._interval_frame_count += 1
        seconds = now - self._interval_start
        is_due = seconds >= self._heartbeat_seconds - get_rounding_tolerance(now)
        # Until the first heartbeat, the rates cover all frames so far.
        if seconds > 0 and (is_due or not self._has_heartbeat):
            self._rates = (
                self._interval_frame_count / seconds,
                self._interval_update_count / seconds,
            )
        if seconds < 0 or (is_due and seconds > 0):
            self._has_heartbeat = True
            self._interval_start, self._interval_frame_count, self._interval_update_count = (
                now,
                0,
                0,
            )

    def figures(self) -> SimFigures:
        """Returns the current statistics. Any thread may call it."""
        return SimFigures(*self._compute_statistics())

    def _compute_statistics(self) -> tuple[_Statistic, ...]:
        recent = self._recent_frames.copy()
        if not recent:
            return (None,) * len(SIM_GAUGES)
        total_ms, physics_ms, simulation_ms = [
            1000 * sum(column) / len(recent) for column in zip(*recent, strict=True)
        ]
        sim_fps, physics_fps = self._rates
        if not self._has_physics:
            return sim_fps, None, total_ms, None, simulation_ms, self._dilation
        return sim_fps, physics_fps, total_ms, physics_ms, simulation_ms, self._dilation
