"""The fixed-step algorithm, with a fake clock."""

import asyncio
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.budget import AsyncFixedStep, FixedStep

STEP = 1 / 60


def run_tick(loop):
    updates, draws = [], []
    loop.tick(updates.append, draws.append)
    [draw] = draws
    return updates, draw


@pytest.fixture
def loop(clock):
    """A 60 Hz loop that has run its first tick."""
    loop = FixedStep(rate=60, clock=clock, sleep=clock.sleep)
    run_tick(loop)
    return loop


def simulate_exactly(rate, gaps):
    """Yields, per tick, each call's (elapsed, total, running_slowly) and the dropped time."""
    step, max_catch_up = Fraction(1, rate), Fraction(1, 2)
    accumulated = total = dropped = lag = 0
    is_slow, is_first = False, True
    for gap in gaps:
        accumulated = max(accumulated + gap, step)
        dropped += max(accumulated - max_catch_up, 0)
        steps, accumulated = divmod(min(accumulated, max_catch_up), step)
        calls = []
        for _ in range(steps):
            calls.append((0 if is_first else step, total, is_slow))
            total, is_first = total + calls[-1][0], False
        lag = min(lag + steps - 1, max(round(max_catch_up / step), 5))
        is_slow = lag >= 5 or (is_slow and lag > 0)
        lag -= steps == 1 and lag > 0
        yield [*calls, (steps * step, total, is_slow)], dropped


@given(st.data(), st.sampled_from([4, 30, 50, 60, 144, 1000]), st.sampled_from([0, 1e3, 1e6]))
def test_matches_the_algorithm_in_exact_arithmetic(create_clock, data, rate, start):
    whole_steps = st.integers(0, 70).map(lambda count: Fraction(count, rate))
    milliseconds = st.integers(0, 700).map(lambda count: Fraction(count, 1000))
    gaps = [0, *data.draw(st.lists(st.just(0) | whole_steps | milliseconds, max_size=40))]
    clock = create_clock(start)
    loop = FixedStep(rate, clock, clock.sleep)
    for gap, (expected, dropped) in zip(gaps, simulate_exactly(rate, gaps), strict=True):
        clock.advance(float(gap))
        updates, draw = run_tick(loop)
        actual = [number for call in (*updates, draw) for number in call[:3]]
        assert actual == pytest.approx([float(number) for call in expected for number in call])
        assert loop.dropped_seconds == pytest.approx(float(dropped), abs=1e-6)


def test_first_update_has_zero_elapsed_and_loading_is_not_caught_up(clock):
    loop = FixedStep(rate=60, clock=clock, sleep=clock.sleep)
    clock.advance(10)
    ticks = [run_tick(loop) for _ in range(3)]
    assert [(u.elapsed, u.total) for [u], _ in ticks] == [(0, 0), (STEP, 0), (STEP, STEP)]
    assert [draw.elapsed for _, draw in ticks] == [STEP] * 3
    assert (loop.updates, loop.draws, loop.dropped_seconds) == (3, 3, 0)


@pytest.mark.parametrize("start", [0, 86_400, 1.8e9])
def test_exact_sleep_gives_one_sleep_and_one_update_per_tick(create_clock, start):
    clock = create_clock(start)
    loop = FixedStep(60, clock, clock.sleep)
    assert {len(run_tick(loop)[0]) for _ in range(5000)} == {1}
    assert clock.sleeps == [STEP] * 5000


@pytest.mark.parametrize("rate", [60, 2, 0.5])
@pytest.mark.parametrize(
    "get_slept_seconds", [lambda s: s + 0.003, lambda s: s / 2], ids=["late", "early"]
)
def test_inaccurate_sleep_causes_no_drift(clock, rate, get_slept_seconds):
    loop = FixedStep(rate, clock, lambda seconds: clock.advance(get_slept_seconds(seconds)))
    assert {len(run_tick(loop)[0]) for _ in range(300)} == {1}
    assert clock.now - 100 == pytest.approx(300 / rate, abs=0.0031)


def test_stopped_clock_does_not_hang_the_loop():
    loop = FixedStep(60, lambda: 5.0, lambda seconds: None)
    assert [len(run_tick(loop)[0]) for _ in range(3)] == [1, 1, 1]


def test_backward_clock_jump_loses_no_update(clock, loop):
    clock.advance(-50)
    assert len(run_tick(loop)[0]) == 1
    assert clock.sleeps[-1] == pytest.approx(STEP)


@pytest.mark.parametrize(("rate", "max_updates"), [(60, 30), (0.1, 1), (100_000, 1000)])
def test_catch_up_is_limited_after_system_suspend(clock, rate, max_updates):
    loop = FixedStep(rate, clock, clock.sleep)
    run_tick(loop)
    clock.advance(8 * 3600)
    assert len(run_tick(loop)[0]) == max_updates
    assert loop.dropped_seconds == pytest.approx(8 * 3600, rel=0.001)
    assert len(run_tick(loop)[0]) == 1


def test_running_slowly_clears_soon_after_an_overload(clock, loop):
    for _ in range(200):
        clock.advance(0.2)
        run_tick(loop)
    assert [run_tick(loop)[1].running_slowly for _ in range(32)] == [True] * 30 + [False] * 2


def test_without_wait_draws_interpolate_between_updates(clock):
    loop = FixedStep(60, clock, clock.sleep, wait=False)
    observed = []
    for _ in range(9):
        updates, draw = run_tick(loop)
        observed += [len(updates), draw.fraction]
        clock.advance(STEP / 4)
    assert observed == pytest.approx(
        [0, 0, 0, 0.25, 0, 0.5, 0, 0.75, 1, 0, 0, 0.25, 0, 0.5, 0, 0.75, 1, 0]
    )
    assert not clock.sleeps


def test_variable_step_is_measured_and_capped(clock):
    loop = FixedStep(60, clock, clock.sleep, fixed=False)
    elapsed = []
    for work in (0, 0.001, 0.1, 0.001, 60):
        clock.advance(work)
        [update], draw = run_tick(loop)
        elapsed.append(update.elapsed)
        assert not draw.running_slowly
    assert elapsed == pytest.approx([0, STEP, 0.1, STEP, 0.5])
    assert (loop.total, loop.dropped_seconds) == pytest.approx((sum(elapsed), 59.5))


@pytest.mark.parametrize("error", [KeyError, StopIteration])
def test_failed_update_is_excluded_from_total(loop, error):
    def raise_error(time):
        raise error

    with pytest.raises(error):
        loop.tick(raise_error)
    assert run_tick(loop)[0][0].total == 0


def test_reset_during_an_update_discards_the_load_time(clock, loop):
    def load_level(time):
        clock.advance(3)
        loop.reset()

    clock.advance(0.2)
    loop.tick(load_level)
    assert (len(run_tick(loop)[0]), loop.updates) == (1, 3)
    assert (loop.dropped_seconds, loop.running_slowly) == (0, False)


def test_spare_ms_is_the_remainder_of_the_step(clock, loop):
    clock.advance(0.010)
    assert loop.spare_ms == pytest.approx(0.97 * 1000 / 60 - 10)
    clock.advance(0.010)
    assert loop.spare_ms == 0


def test_run_continues_until_stop(loop):
    loop.run(lambda time: loop.updates == 9 and loop.stop())
    assert loop.updates == 10


def test_async_loop_awaits_callbacks_and_yields_when_behind(clock):
    async def sleep(seconds):
        clock.sleep(seconds)
        await asyncio.sleep(0)

    async def update(time):
        await asyncio.sleep(0) if loop.updates == 0 else clock.advance(2 * STEP)

    def draw(time):
        draws.append((round(time.elapsed / STEP), len(task_runs)))
        if len(draws) == 5:
            loop.stop()

    async def main():
        running = asyncio.create_task(loop.run(update, draw))
        while not running.done():
            task_runs.append(await asyncio.sleep(0))
        await running

    loop, draws, task_runs = AsyncFixedStep(60, clock, sleep), [], []
    asyncio.run(main())
    assert [steps for steps, _ in draws] == [1, 1, 2, 4, 8]
    assert len({task_run for _, task_run in draws}) == 5


def test_synchronous_loop_rejects_a_coroutine_function(loop):
    async def update(time): ...

    with pytest.raises(TypeError, match="AsyncFixedStep"):
        loop.tick(update)


@pytest.mark.parametrize("loop_class", [FixedStep, AsyncFixedStep])
@pytest.mark.parametrize(
    ("parameter", "value", "error"),
    [
        *[("rate", rate, ValueError) for rate in (0, -60, math.nan, math.inf, 1e9)],
        *[("rate", rate, TypeError) for rate in ("60", None, True)],
        *[(name, 1.5, TypeError) for name in ("clock", "sleep", "stats")],
    ],
)
def test_invalid_argument_error_names_the_parameter(loop_class, parameter, value, error):
    with pytest.raises(error, match=f"^{parameter} must be"):
        loop_class(**{parameter: value})
