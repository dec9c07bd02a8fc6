"""Runs the sampling windows of all detectors, one at a time, and counts them as overhead."""

from collections.abc import Generator
from contextlib import AbstractContextManager
from itertools import islice
from typing import Protocol

from framemeter.format.frame_rules import compute_work
from framemeter.recorder.tracing import frames, pacing
from framemeter.recorder.tracing.state import state

# Between windows, detectors are asked for their due frame at least this often.
POLL_INTERVAL_FRAMES = 16
# A detector whose window raised an error has no further window for this long.
RETRY_INTERVAL_FRAMES = 200


def count_as_overhead() -> AbstractContextManager[None]:
    """Return a context manager whose block is recorded as the detectors' overhead."""
    return pacing.OverheadZone("framemeter findings")


class FrameClock:
    """The recorder state that schedules depend on. Tests substitute a fake."""

    def get_frame_number(self) -> int:
        return frames.main_series.count

    def get_typical_work_ns(self) -> float:
        return frames.main_series.typical_work_ticks / state.ticks_per_ns

    def get_recent_work_ns(self, frame_count: int) -> list[float]:
        return [
            compute_work(frame.end - frame.start, frame.wait, frame.overhead) / state.ticks_per_ns
            for frame in islice(reversed(frames.main_series.recent), frame_count)
        ]

    def is_tracing(self) -> bool:
        return state.is_tracing


class Detector(Protocol):
    def get_due_frame(self) -> int | None:
        """Return the frame at whose end the next window should start, or None for no window."""

    def sample_window(self) -> Generator[None] | None:
        """Run one window, and set the next due frame.

        A generator yields once for each frame that it observes. It is closed if the recording
        ends first. A detector that needs no frame to pass returns None.
        """


class SamplingScheduler:
    """Starts the detector with the earliest due frame, once no other window is open."""

    def __init__(self, clock: FrameClock) -> None:
        self.clock = clock
        self._retry_frames: dict[Detector, int] = {}
        self._always_running: set[Detector] = set()
        self._active: Detector | None = None
        self._window: Generator[None] | None = None

    def add_detector(self, detector: Detector, *, needs_tracing: bool = True) -> None:
        self._retry_frames[detector] = 0
        if not needs_tracing:
            self._always_running.add(detector)

    def on_frame_end(self) -> int:
        """Start or advance a window. Return the number of frames until the next call."""
        if self._active is None:
            self._active, delay_frames = self._find_due_detector()
            if self._active is None:
                return delay_frames
        with count_as_overhead():
            self._advance_window(self._active)
        return 1 if self._window else max(self._find_due_detector()[1], 1)

    def close(self) -> None:
        """Close the open window, and start no more."""
        self._retry_frames.clear()
        window, self._window, self._active = self._window, None, None
        # A signal handler may stop the recording from inside the window's own code.
        if window and not window.gi_running:  # type: ignore[attr-defined]
            window.close()

    def _find_due_detector(self) -> tuple[Detector | None, int]:
        """Return the most overdue detector, if any, and the frames until the earliest is due."""
        frame_number = self.clock.get_frame_number()
        earliest, earliest_frame = None, frame_number + POLL_INTERVAL_FRAMES
        # A copy, since an import on another thread may add a detector.
        for detector, retry_frame in self._retry_frames.copy().items():
            can_run = self.clock.is_tracing() or detector in self._always_running
            due_frame = detector.get_due_frame() if can_run else None
            if due_frame is not None and max(due_frame, retry_frame) < earliest_frame:
                earliest, earliest_frame = detector, max(due_frame, retry_frame)
        return earliest if earliest_frame <= frame_number else None, earliest_frame - frame_number

    def _advance_window(self, detector: Detector) -> None:
        try:
            self._window = self._window or detector.sample_window()
            if self._window:
                next(self._window)
                return
        except StopIteration:
            pass
        except BaseException:
            self._window = self._active = None
            self._retry_frames[detector] = self.clock.get_frame_number() + RETRY_INTERVAL_FRAMES
            raise
        self._window = self._active = None
