import numpy as np
import pytest

from framemeter.format.frame_rules import (
    compute_one_percent_low_fps,
    compute_work,
    is_hitch,
    is_hitch_in_window,
)


def test_work_excludes_wait_and_overhead_and_is_never_negative():
    assert compute_work(16, 10, 1) == 5
    assert str(compute_work(16.0, 10.0, 7.0)) == "0.0"
    work = compute_work(np.array([16, 16]), np.array([10, 10]), np.array([1, 7]))
    assert (work.tolist(), work.dtype) == ([5, 0], np.int64)


def test_a_hitch_exceeds_both_the_budget_and_the_typical_duration():
    durations, budgets, typical = np.array([[31, 30, 31, 31], [20, 20, 21, 10], [20, 10, 10, 21]])
    assert is_hitch(durations, budgets, typical).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("window", "expected"),
    [([], True), ([90, 10, 19], True), ([90, 10, 20], False), ([10, 29], True), ([10, 30], False)],
)
def test_the_typical_duration_is_the_median_of_the_window(window, expected):
    assert is_hitch_in_window(30, 10, window) is expected


@pytest.mark.parametrize(("frame_count", "expected_fps"), [(2, 10), (100, 10), (101, 12.5)])
def test_the_one_percent_low_rounds_its_frame_count_up(frame_count, expected_fps):
    durations_ms = [10] * (frame_count - 2) + [60, 100]
    assert compute_one_percent_low_fps(durations_ms, 1000) == expected_fps
