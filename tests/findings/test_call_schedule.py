from itertools import pairwise

import pytest

from framemeter.findings.call_schedule import (
    EARLY_INTERVAL_FRAMES,
    MAX_CREDIT,
    MEAN_COST_FRACTION,
    REGULAR_INTERVAL_FRAMES,
    THOROUGH_WINDOW_PERIOD,
    CallSchedule,
)


def run_window(schedule, clock, cost_ns=0, needs_confirmation=False):
    """Run the next window, and return the number of frames until the one after it."""
    clock.frame_number = schedule.get_due_frame()
    schedule.start_window()
    clock.frame_number += 2
    schedule.end_window(cost_ns, needs_confirmation)
    return schedule.get_due_frame() - clock.frame_number


@pytest.fixture
def schedule(clock):
    """A schedule that has reached its regular interval."""
    schedule = CallSchedule(clock)
    for _ in range(10):
        run_window(schedule, clock)
    return schedule


def test_a_short_run_has_the_three_windows_that_confirm_a_repeat(clock):
    schedule = CallSchedule(clock)
    for _ in range(3):
        run_window(schedule, clock, needs_confirmation=True)
    assert clock.frame_number <= 45


def test_intervals_grow_to_the_regular_interval(clock):
    schedule = CallSchedule(clock)
    intervals = [run_window(schedule, clock) for _ in range(8)]
    assert all(earlier <= later for earlier, later in pairwise(intervals))
    assert (intervals[0], intervals[-1]) == (EARLY_INTERVAL_FRAMES, REGULAR_INTERVAL_FRAMES)


def test_a_costly_window_lengthens_the_interval(schedule, clock):
    clock.work_ns = 10e6
    cost_ns = 1000 * MEAN_COST_FRACTION * clock.work_ns
    assert run_window(schedule, clock, cost_ns) == pytest.approx(1000, abs=1)


def test_early_windows_are_limited_by_the_credit(schedule, clock):
    intervals = [
        run_window(schedule, clock, needs_confirmation=True) for _ in range(MAX_CREDIT + 1)
    ]
    assert intervals == [EARLY_INTERVAL_FRAMES] * MAX_CREDIT + [REGULAR_INTERVAL_FRAMES]
    intervals = [run_window(schedule, clock, needs_confirmation=True) for _ in range(2)]
    assert intervals == [REGULAR_INTERVAL_FRAMES, EARLY_INTERVAL_FRAMES]


@pytest.mark.parametrize(("factor", "is_early"), [(0.5, False), (1.2, False), (2, True)])
def test_a_rise_in_work_moves_the_window_forward(schedule, clock, factor, is_early):
    regular_frame = schedule.get_due_frame()
    clock.frame_number += 100
    clock.work_ns *= factor
    assert schedule.get_due_frame() == (clock.frame_number + 2 if is_early else regular_frame)


def test_early_windows_and_a_fraction_of_regular_ones_are_thorough(schedule):
    assert sum(schedule.start_window() for _ in range(2 * THOROUGH_WINDOW_PERIOD)) == 2
    schedule.request_early_window()
    assert schedule.start_window()
