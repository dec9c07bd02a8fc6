import contextlib

import pytest

from framemeter.findings import sampling_scheduler
from framemeter.findings.sampling_scheduler import (
    POLL_INTERVAL_FRAMES,
    RETRY_INTERVAL_FRAMES,
    SamplingScheduler,
)


class WindowDetector:
    """Records the frames at whose end its code runs."""

    def __init__(self, clock, due_frame, window_frames=2, interval_frames=100):
        self.clock, self.due_frame = clock, due_frame
        self.window_frames, self.interval_frames = window_frames, interval_frames
        self.frames, self.is_open, self.error = [], False, None

    def get_due_frame(self):
        return self.due_frame

    def sample_window(self):
        self.is_open = True
        try:
            for _ in range(self.window_frames):
                self.frames.append(self.clock.frame_number)
                if self.error:
                    raise self.error
                yield
            self.frames.append(self.clock.frame_number)
        finally:
            self.is_open = False
        self.due_frame = self.clock.frame_number + self.interval_frames


class InstantDetector(WindowDetector):
    def sample_window(self):
        self.frames.append(self.clock.frame_number)
        self.due_frame = self.clock.frame_number + self.interval_frames


@pytest.fixture(autouse=True)
def overhead_frames(clock, monkeypatch):
    frames = []

    @contextlib.contextmanager
    def count_as_overhead():
        frames.append(clock.frame_number)
        yield

    monkeypatch.setattr(sampling_scheduler, "count_as_overhead", count_as_overhead)
    return frames


def create_scheduler(clock, *detectors):
    scheduler = SamplingScheduler(clock)
    for detector in detectors:
        scheduler.add_detector(detector)
    return scheduler


def run_until(scheduler, end_frame):
    """Call the scheduler when it asks to be called, and return the number of calls."""
    call_count = 0
    while scheduler.clock.frame_number < end_frame:
        scheduler.clock.frame_number += scheduler.on_frame_end()
        call_count += 1
    return call_count


def test_windows_start_when_due_and_count_as_overhead(clock, overhead_frames):
    detector = WindowDetector(clock, due_frame=4)
    run_until(create_scheduler(clock, detector), 200)
    assert detector.frames == overhead_frames == [4, 5, 6, 106, 107, 108]


def test_windows_never_overlap_and_the_most_overdue_starts_first(clock):
    long = WindowDetector(clock, due_frame=10, window_frames=5)
    later, earlier = WindowDetector(clock, due_frame=13), InstantDetector(clock, due_frame=12)
    run_until(create_scheduler(clock, long, later, earlier), 50)
    assert long.frames == [10, 11, 12, 13, 14, 15]
    assert (earlier.frames, later.frames) == ([16], [17, 18, 19])


def test_a_detector_that_is_always_due_does_not_starve_another(clock):
    busy, other = WindowDetector(clock, 0, interval_frames=0), InstantDetector(clock, 4)
    run_until(create_scheduler(clock, busy, other), 20)
    assert other.frames == [6]


def test_an_idle_detector_is_only_polled_until_it_becomes_due(clock, overhead_frames):
    detector = InstantDetector(clock, due_frame=None)
    scheduler = create_scheduler(clock, detector)
    assert run_until(scheduler, 10 * POLL_INTERVAL_FRAMES) == 10
    assert not overhead_frames
    detector.due_frame = clock.frame_number + 3
    run_until(scheduler, 11 * POLL_INTERVAL_FRAMES)
    assert detector.frames == [10 * POLL_INTERVAL_FRAMES + 3]


def test_without_tracing_an_open_window_ends_and_no_other_starts(clock):
    detector = WindowDetector(clock, due_frame=0)
    scheduler = create_scheduler(clock, detector)
    run_until(scheduler, 1)
    clock.tracing = False
    run_until(scheduler, 500)
    assert detector.frames == [0, 1, 2]


def test_close_ends_the_open_window_and_starts_no_more(clock):
    detector = WindowDetector(clock, due_frame=0)
    scheduler = create_scheduler(clock, detector)
    run_until(scheduler, 1)
    assert detector.is_open
    scheduler.close()
    run_until(scheduler, 500)
    assert not detector.is_open and detector.frames == [0]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failed_window_is_retried_later_and_blocks_no_other(clock, error):
    failing, other = WindowDetector(clock, due_frame=0), InstantDetector(clock, due_frame=1)
    scheduler = create_scheduler(clock, failing, other)
    failing.error = error
    with pytest.raises(error):
        scheduler.on_frame_end()
    failing.error = None
    run_until(scheduler, RETRY_INTERVAL_FRAMES + 1)
    assert failing.frames == [0, RETRY_INTERVAL_FRAMES]
    assert other.frames[0] == 1


def test_detector_that_needs_no_tracing_runs_without_it(clock):
    scheduler = create_scheduler(clock)
    scheduler.add_detector(detector := InstantDetector(clock, due_frame=0), needs_tracing=False)
    clock.tracing = False
    run_until(scheduler, 250)
    assert detector.frames == [0, 100, 200]
