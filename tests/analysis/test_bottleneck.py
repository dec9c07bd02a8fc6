import random

import numpy as np
import pytest
from capture_builder import build_game_with_hitches
from hypothesis import given
from hypothesis import strategies as st

from framemeter.analysis import bottleneck
from framemeter.analysis.bottleneck import BottleneckVerdict, analyze_rounds, estimate_median
from framemeter.format.schema.graphics import (
    ExperimentMode,
    ExperimentRound,
    ExperimentTiming,
    UnskippableDraws,
)
from framemeter.reporters.json.bottleneck import serialize_bottleneck
from framemeter.reporters.text.bottleneck import format_bottleneck


def simulate_rounds(cpu, driver, gpu, noise=0.0, seed=0, min_frame_ms=0.0, count=12):
    """`cpu`, `driver` and `gpu` are in ms. `min_frame_ms` simulates a frame limiter."""
    generator = random.Random(seed)
    draw_ms = {
        ExperimentMode.NORMAL: driver + gpu,
        ExperimentMode.SHRINK: driver + gpu / 16,
        ExperimentMode.TINY: driver,
        ExperimentMode.SKIP: 0,
    }

    def simulate_frame(work_ms, delay_ms=0.0):
        work_ms *= generator.lognormvariate(0, noise)
        work_ms = max(work_ms + delay_ms, min_frame_ms) - delay_ms
        return ExperimentTiming(work_ms, work_ms, 0, work_ms, delay_ms)

    return [
        {mode: simulate_frame(cpu + extra_ms) for mode, extra_ms in draw_ms.items()}
        | {ExperimentMode.CONTROL: simulate_frame(cpu, max(cpu, min_frame_ms) / 2)}
        for _ in range(count)
    ]


def save_experiments(path, rounds, draw_count, *records):
    records = [*(ExperimentRound(0, timings) for timings in rounds), *records]
    counters = {"draw_calls": [draw_count] * 5}
    return build_game_with_hitches(5, counters=counters, records=records).save(path)


@given(st.sampled_from(["cpu", "driver", "gpu"]), st.floats(0, 0.6), st.integers(0, 1000))
def test_noise_gives_an_unclear_verdict_and_never_a_wrong_one(limit, noise, seed):
    times_ms = dict.fromkeys(("cpu", "driver", "gpu"), 0.5) | {limit: 10}
    verdict = analyze_rounds(simulate_rounds(**times_ms, noise=noise, seed=seed)).verdict
    assert verdict == limit or (verdict == BottleneckVerdict.UNCLEAR and noise > 0.05)


def test_inconclusive_rounds_give_a_reason():
    assert analyze_rounds(simulate_rounds(5, 1, 4)).verdict == BottleneckVerdict.UNCLEAR
    assert "limiter" in analyze_rounds(simulate_rounds(1, 0, 5, min_frame_ms=30)).reason
    assert "2 of the 6 rounds" in analyze_rounds(simulate_rounds(1, 0, 5, count=2)).reason


def test_the_interval_covers_the_true_median_at_the_stated_confidence():
    estimates = map(estimate_median, np.random.default_rng(1).standard_cauchy((2000, 12)))
    assert 0.95 <= np.mean([each.low < 0 < each.high for each in estimates]) < 0.98


@pytest.mark.parametrize(
    ("times_ms", "draw_count", "records", "expected"),
    [
        ((1, 0, 9), 5, (), "Pixels are the cost"),
        ((1, 9, 0), 500, (), "Driver bound"),
        ((1, 9, 0), 5, (), "Unclear. A few draws"),
        ((9, 1, 0), 500, (), "fewer draws may still help"),
        ((9, 1, 0), 500, (UnskippableDraws(True),), "Unclear. The program draws with glBegin"),
    ],
)
def test_the_verdict_and_advice(capture_path, times_ms, draw_count, records, expected):
    capture = save_experiments(capture_path, simulate_rounds(*times_ms), draw_count, *records)
    result = bottleneck.find_bottleneck(capture)
    assert expected in "\n".join(format_bottleneck(result))
    assert " ".join(serialize_bottleneck(result)) == (
        "schema confidence verdict reason rounds work_ms frame_ms draw_calls paced software "
        "gains shares"
    )
