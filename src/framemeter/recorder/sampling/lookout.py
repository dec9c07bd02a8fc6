"""Says when a frame is late, and lets the watchdog wait for that without taking the GIL.

In a game with no idle wait, each time that another thread takes the GIL can cost a frame 1 ms.
"""

from framemeter.format import frame_rules
from framemeter.instrumentation import native
from framemeter.recorder.tracing import frames
from framemeter.recorder.tracing.state import state

LATE_INTERVAL_NS = 2e6
LATE_FACTOR = 1.25
# Waking this much after it was due means that the watchdog was kept from running for long.
LONG_STALL_NS = 8e6
_MAX_SLEEP_NS = 100e6
_MAX_DOZE_NS = 2e9
# Compiled, these are C values, which need no GIL.
_LATE_INTERVAL_NS, _LATE_FACTOR, _LONG_STALL_NS = LATE_INTERVAL_NS, LATE_FACTOR, LONG_STALL_NS
_HITCH_FACTOR = frame_rules.HITCH_FACTOR


class Lookout:
    """`woke` is when the watchdog last looked, and `due` when it should next. Both are ticks."""

    def __init__(self) -> None:
        self.series = frames.main_series
        self.woke = self.due = self.until = self.threads_made = 0
        if native.COMPILED:
            self.alarm = new_alarm()  # type: ignore[name-defined]  # noqa: F821 (in the .pxd)

    def hitch(self) -> float:
        """The least that a hitch takes."""
        return _HITCH_FACTOR * max(
            state.budget_ns * state.ticks_per_ns, self.series.typical_frame_ticks
        )

    def stride(self) -> float:
        """How far into a frame to take the first sample."""
        # The least that can make a hitch lasts longer than the first of these, so a sample falls
        # inside it. The second spares a heavy game a sample in every frame.
        return max(
            0.6 * (self.hitch() - self.series.typical_work_ticks),
            _LATE_FACTOR * self.series.typical_work_ticks,
            _LATE_INTERVAL_NS * state.ticks_per_ns,
        )

    def plan(self, woke: int, delay: float) -> float:
        """Notes a look, and gives the seconds until the next."""
        delay = min(delay, _MAX_SLEEP_NS * state.ticks_per_ns)
        self.woke = woke
        self.due = native.read_ticks() + native.truncate_to_int(delay)
        return delay / state.ticks_per_ns / 1e9

    def doze(self, seconds: float, threads_made: int) -> float:
        """Sleeps for as long as frames are on time. Gives what is left of `seconds` to sleep."""
        if not native.COMPILED:
            return seconds
        self.until, self.threads_made = (
            self.due + state.convert_to_ticks(_MAX_DOZE_NS),
            threads_made,
        )
        sleep_while_calm(self, seconds)  # type: ignore[name-defined]  # noqa: F821
        return 0

    def look(self) -> float:
        """The seconds to sleep on, or 0 if there is something for the watchdog to see."""
        start = self.series.start
        woke = native.read_ticks()
        left = self.stride() - (woke - start)
        calm = (
            state.is_tracing
            and state.created_thread_count == self.threads_made
            and woke < self.until
        )
        if calm and left > 0 and woke - self.due <= _LONG_STALL_NS * state.ticks_per_ns:
            return self.plan(woke, left)
        return 0

    def interrupt(self) -> None:
        if native.COMPILED:
            ring(self.alarm)  # type: ignore[name-defined]  # noqa: F821


lookout = Lookout()
