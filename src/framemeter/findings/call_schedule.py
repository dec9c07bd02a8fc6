"""Decides when the call inspector's next sampling window is due."""

from framemeter.findings.sampling_scheduler import FrameClock

FIRST_WINDOW_FRAME = 4
REGULAR_INTERVAL_FRAMES = 400
# An early window confirms new evidence, and costs one credit. A regular window earns half of one.
EARLY_INTERVAL_FRAMES = 16
MAX_CREDIT = 8
THOROUGH_WINDOW_PERIOD = 4
# A rise in the work may come from a line that has become redundant, so it requests a window.
MIN_RISE_FRACTION = 0.3
MIN_RISE_NS = 100_000
# The typical work is a moving average, which takes this long to converge.
WARM_UP_FRAMES = 48
# Regular windows are spaced to cost this fraction of the work, or of MIN_WORK_NS in a light game.
MEAN_COST_FRACTION = 0.0008
MIN_WORK_NS = 3e6


class CallSchedule:
    def __init__(self, clock: FrameClock) -> None:
        self._clock = clock
        self._due_frame = FIRST_WINDOW_FRAME
        self._last_end_frame = 0
        self._window_count = 0
        self._is_early = True
        self._min_work_ns = 0.0  # since the last rise
        self._credit = float(MAX_CREDIT)

    def get_due_frame(self) -> int:
        """Return the next window's frame, after checking whether the work has risen."""
        work_ns = self._clock.get_typical_work_ns()
        if work_ns < self._min_work_ns or self._clock.get_frame_number() < WARM_UP_FRAMES:
            self._min_work_ns = work_ns
        elif work_ns > self._min_work_ns * (1 + MIN_RISE_FRACTION) + MIN_RISE_NS:
            self._min_work_ns = work_ns
            if self._credit > MAX_CREDIT / 2:
                self.request_early_window()
        return self._due_frame

    def request_early_window(self) -> None:
        """Move the next window forward, if there is credit and it is not already close."""
        due_frame = max(
            self._last_end_frame + EARLY_INTERVAL_FRAMES, self._clock.get_frame_number() + 2
        )
        if self._credit >= 1 and due_frame < self._due_frame - EARLY_INTERVAL_FRAMES:
            self._credit -= 1
            self._due_frame, self._is_early = due_frame, True

    def start_window(self) -> bool:
        """Return whether the window is thorough, so that it follows busy call sites to the end."""
        is_thorough = self._is_early or self._window_count % THOROUGH_WINDOW_PERIOD == 0
        self._window_count += 1
        self._is_early = False
        return is_thorough

    def end_window(self, cost_ns: float, needs_confirmation: bool) -> None:
        frame_number = self._clock.get_frame_number()
        allowed_ns = MEAN_COST_FRACTION * max(self._clock.get_typical_work_ns(), MIN_WORK_NS)
        interval_frames = int(max(REGULAR_INTERVAL_FRAMES, cost_ns / allowed_ns))
        if frame_number - self._last_end_frame >= REGULAR_INTERVAL_FRAMES:
            self._credit = min(self._credit + 0.5, MAX_CREDIT)
        self._last_end_frame = frame_number
        # The first intervals are shorter, so that a short run has several windows.
        self._due_frame = frame_number + min(interval_frames, 2 * frame_number + 40)
        if needs_confirmation or self._window_count == 1:
            self.request_early_window()
