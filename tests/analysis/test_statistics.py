import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.analysis.statistics import (
    CounterStatistics,
    compute_counter_statistics,
    compute_frame_statistics,
    compute_off_cpu_ns,
    find_hitches,
)
from framemeter.format.frame_rules import is_hitch_in_window
from framemeter.format.schema.kinds import CounterKind
from framemeter.reader.model import Frames

BUDGET_NS = 16_666_667
durations = st.lists(st.integers(1, 120), min_size=2, max_size=150)


def build_frames(durations_ms, wait_ms=0, overhead_ms=0, cpu_ms=0) -> Frames:
    durations_ns = (np.array(durations_ms) * 1e6).astype(np.int64)
    end_ns, zeros = np.cumsum(durations_ns), np.zeros(len(durations_ns), np.int64)
    wait_ns, overhead_ns, cpu_ns = (zeros + int(ms * 1e6) for ms in (wait_ms, overhead_ms, cpu_ms))
    times_ns = end_ns - durations_ns, end_ns, wait_ns, zeros, overhead_ns, cpu_ns, zeros + BUDGET_NS
    return Frames("frames", np.arange(len(zeros)), zeros, *times_ns)


def get_window(values, row, size):
    return values[max(row - size, 0) : row] + values[row + 1 : row + size + 1]


def test_frame_statistics():
    result = compute_frame_statistics(build_frames([10] * 198 + [40, 60], wait_ms=4, overhead_ms=1))
    assert result.fps == pytest.approx(200 / 2.08)
    assert result.low_1pct_fps == pytest.approx(20)
    assert (result.frame_ms.p50, result.frame_ms.max, result.work_ms.p50) == (10, 60, 5)


def test_frame_statistics_cover_only_the_requested_rows():
    frames = build_frames([50, 10, 10])
    assert compute_frame_statistics(frames, slice(1, 3)).frame_ms.max == 10
    assert compute_frame_statistics(frames, slice(1, 1)) is None


@pytest.mark.parametrize(
    ("kind", "total"), [(CounterKind.COUNT, 9), (CounterKind.RUNNING, 3), (CounterKind.GAUGE, None)]
)
def test_a_counters_total_depends_on_its_kind(kind, total):
    result = compute_counter_statistics(kind, np.array([math.nan, 1, 5, 3, math.nan]))
    assert result == CounterStatistics(kind, total, mean=3, min=1, max=5, last=3)
    assert compute_counter_statistics(kind, np.array([math.nan])).mean is None


@pytest.mark.parametrize(("cpu_ms", "expected_ms"), [(5, 1), (7, 0), (-1, 0)])
def test_off_cpu_time_does_not_subtract_overhead_twice(cpu_ms, expected_ms):
    frames = build_frames([10], wait_ms=4, overhead_ms=2, cpu_ms=cpu_ms)
    assert compute_off_cpu_ns(frames).tolist() == [expected_ms * 1e6]


@pytest.mark.parametrize(
    ("durations_ms", "expected_rows"),
    [
        ([16] * 9 + [25] + [16] * 9 + [25.1], [19]),
        ([2] * 9 + [24] + [2] * 9, []),
        ([40] * 100, []),
        ([40] * 50 + [61] + [40] * 50, [50]),
        ([16] * 100 + [40] * 100, []),
        ([30], [0]),
    ],
)
def test_hitch_examples(durations_ms, expected_rows):
    frames = build_frames(durations_ms)
    assert find_hitches(frames.frame_ns, frames.budget_ns)[0].tolist() == expected_rows


@given(durations)
def test_hitches_match_the_documented_rule(durations_ms):
    expected_rows = [
        row
        for row, duration_ms in enumerate(durations_ms)
        if duration_ms
        > 1.5 * max(BUDGET_NS / 1e6, statistics.median(get_window(durations_ms, row, 30)))
    ]
    frames = build_frames(durations_ms)
    assert find_hitches(frames.frame_ns, frames.budget_ns)[0].tolist() == expected_rows


@given(durations, st.integers(1, 40))
def test_the_batch_and_streaming_rules_agree(durations_ms, window_frames):
    frames = build_frames(durations_ms)
    frame_ns = frames.frame_ns.tolist()
    streamed_rows = [
        row
        for row, duration_ns in enumerate(frame_ns)
        if is_hitch_in_window(duration_ns, BUDGET_NS, get_window(frame_ns, row, window_frames))
    ]
    rows, _ = find_hitches(frames.frame_ns, frames.budget_ns, window_frames)
    assert rows.tolist() == streamed_rows
