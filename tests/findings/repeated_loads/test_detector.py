import pytest

from framemeter.findings.repeated_loads.detector import (
    MAX_GAP_FRAMES,
    MIN_FRAMES,
    MIN_SPAN_FRAMES,
    LoadHistory,
)


def record_loads(frames, get_key=lambda frame: "ship.png", get_ticks=lambda frame: 100):
    history = LoadHistory()
    for frame in frames:
        if history.add_load(get_key(frame), frame):
            history.add_cost(get_ticks(frame))
    return history


@pytest.mark.parametrize("interval", [1, 5, MAX_GAP_FRAMES])
def test_a_sample_has_the_mean_loads_and_cost_per_frame(interval):
    history = record_loads(range(0, 50 * interval, interval))
    assert history.awaits_first_sample(50 * interval)
    sample = history.take_sample(50 * interval)
    assert sample.redundant_count == pytest.approx(1 / interval)
    assert sample.cost_ticks == pytest.approx(100 / interval)
    assert history.take_sample(50 * interval + 1) is None


@pytest.mark.parametrize(
    "frames",
    [
        pytest.param([3] * 100, id="all in one frame"),
        pytest.param(range(MIN_SPAN_FRAMES - 1), id="short span"),
        pytest.param(range(0, 10 * MIN_FRAMES, 10), id="few frames"),
        pytest.param(range(0, 5000, MAX_GAP_FRAMES + 1), id="long gaps"),
    ],
)
def test_occasional_loads_give_no_sample(frames):
    assert record_loads(frames).take_sample(frames[-1] + 1) is None


def test_different_files_and_loads_that_have_stopped_give_no_sample():
    assert record_loads(range(50), get_key=str).take_sample(50) is None
    assert record_loads(range(50)).take_sample(50 + MAX_GAP_FRAMES) is None


def test_outliers_are_capped_and_deferred_costs_are_added():
    history = record_loads(range(50), get_ticks=lambda frame: 10**9 if frame == 20 else 100)
    history.deferred_ticks.extend([10, 30, 10**9])
    assert history.take_sample(50).cost_ticks == pytest.approx(130)


def test_an_uninspected_load_costs_the_mean_of_its_frame():
    history = LoadHistory()
    for frame in range(50):
        if history.add_load("ship.png", frame):
            history.add_cost(100)
            history.add_uninspected_load()
    sample = history.take_sample(50)
    assert (sample.redundant_count, sample.cost_ticks) == (2, 200)
