"""Calibrates the recorder's ticks against the monotonic clock."""

from framemeter.instrumentation.unpatched import time
from framemeter.recorder.tracing.state import read_ticks, state

_CALIBRATION_NS = 300_000


class TickClock:
    def __init__(self) -> None:
        self.first_tick, self._first_ns = _read_tick_and_ns()
        while time.perf_counter_ns() - self._first_ns < _CALIBRATION_NS:
            pass
        self.read_anchor()

    def read_anchor(self) -> tuple[int, int]:
        """Refines the tick rate, and returns the tick and the nanoseconds since the start."""
        tick, ns = _read_tick_and_ns()
        elapsed_ns = ns - self._first_ns
        state.ticks_per_ns = (tick - self.first_tick) / elapsed_ns
        return tick, elapsed_ns


def _read_tick_and_ns() -> tuple[int, int]:
    # Uses the quickest of three readings, in case the thread was preempted during one.
    readings = [(read_ticks(), time.perf_counter_ns(), read_ticks()) for _ in range(3)]
    before, ns, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return (before + after) // 2, ns
