"""The definitions of the simulation statistics, with a fake clock."""

import math
from dataclasses import astuple
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

import framemeter as fm
from framemeter.budget import FixedStep, SimStats


def run_frame(stats, clock, other_ms, preparing_ms, updates, update_ms, sleep_ms):
    clock.advance(other_ms / 1000)
    with stats.physics(0):
        clock.advance(preparing_ms / 1000)
    for _ in range(updates):
        with stats.physics():
            clock.advance(update_ms / 1000)
    with stats.sleeping():
        clock.advance(sleep_ms / 1000)
    stats.end_frame()


FRAME = st.tuples(
    *[st.integers(1, 60), st.integers(0, 5), st.integers(0, 3)], *[st.integers(0, 20)] * 2
)


@given(st.lists(FRAME, min_size=1, max_size=60), st.integers(1, 12), st.sampled_from([50, 300]))
def test_statistics_match_their_definitions(create_clock, frames, window, heartbeat_ms):
    clock = create_clock(1000.0)
    stats = SimStats(20, frames=window, heartbeat_seconds=heartbeat_ms / 1000, clock=clock)
    rows, interval_frames, has_heartbeat, overruns = [], [], False, 0
    for frame in frames:
        run_frame(stats, clock, *frame)
        other, preparing, updates, update_ms, sleep = frame
        physics = preparing + updates * update_ms
        rows.append((other + physics + sleep, physics, other))
        interval_frames.append((rows[-1][0], updates))
        interval_ms, interval_updates = map(sum, zip(*interval_frames, strict=True))
        if interval_ms >= heartbeat_ms or not has_heartbeat:
            rates = (
                1000 * len(interval_frames) / interval_ms,
                1000 * interval_updates / interval_ms,
            )
        if interval_ms >= heartbeat_ms:
            interval_frames, has_heartbeat = [], True
        means = map(mean, zip(*rows[-window:], strict=True))
        overruns += other + physics > 20
        expected = (*rates, *means, (other + physics) / 20)
        assert astuple(stats.figures()) == pytest.approx(expected, abs=1e-6)
        assert stats.overruns == overruns


def test_overloaded_loop_reports_measured_rates(clock):
    loop = FixedStep(50, clock, clock.sleep)

    def update(time):
        with loop.stats.physics():
            clock.advance(0.005)

    for _ in range(400):
        loop.tick(update, lambda time: clock.advance(0.003))
    assert astuple(loop.stats.figures()) == pytest.approx((50, 50, 20, 5, 3, 0.4))
    # Two updates and a 30 ms draw take exactly the two steps that the next tick must run.
    for _ in range(400):
        loop.tick(update, lambda time: clock.advance(0.030))
    assert astuple(loop.stats.figures()) == pytest.approx((25, 50, 40, 10, 30, 2))


def test_unmeasured_statistics_are_none(clock):
    stats = SimStats(clock=clock)
    assert set(astuple(stats.figures())) == {None}
    stats.end_frame()
    assert astuple(stats.figures()) == (None, None, 0, None, 0, 0)


def test_nested_physics_blocks_are_timed_once(clock):
    stats = SimStats(clock=clock)
    with stats.physics(0), stats.physics(3):
        clock.advance(0.010)
    stats.end_frame()
    assert astuple(stats.figures())[:5] == pytest.approx((100, 300, 10, 10, 0))


def test_snapshot_reports_the_fastest_loop(clock):
    slow, fast = SimStats(100, clock=clock), SimStats(10, clock=clock)
    with fm.record(save=False):
        assert fm.snapshot().simulation is None
        for _ in range(3):
            for _ in range(10):
                run_frame(fast, clock, 2, 1, 1, 3, 4)
            slow.end_frame()
        assert fm.snapshot().simulation == fast.figures() != slow.figures()


@pytest.mark.parametrize(
    "arguments",
    [
        *[{"target_ms": value} for value in (0, -1, math.nan)],
        *[{"frames": value} for value in (0, 2.5, 10**9)],
        *[{"heartbeat_seconds": value} for value in (-1, math.nan, math.inf)],
    ],
)
def test_invalid_argument_error_names_the_parameter(arguments):
    with pytest.raises(ValueError, match=f"^{next(iter(arguments))} must be"):
        SimStats(**arguments)
