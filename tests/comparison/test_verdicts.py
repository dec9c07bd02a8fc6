"""Which changes are significant, on synthetic runs with known changes."""

import numpy as np
import pytest
from comparison.runs import GAME, Run, compare_runs
from hypothesis import given, settings
from hypothesis import strategies as st

from framemeter.comparison.estimates import estimate_change

SLOW_AI = {"update/ai": 1.0}
machines = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 99),
        "time_scale": st.floats(0.9, 1.15),
        "preemption_rate": st.sampled_from([0, 0.5]),
    }
)


@pytest.fixture
def compare(tmp_path):
    return lambda before, after: compare_runs(tmp_path, before, after)


def get_changes_ms(comparison):
    return {
        zone.label.name: zone.change_ms for zone in comparison.zones.changes if zone.is_significant
    }


def approx_ms(ms):
    return pytest.approx(ms, rel=0.2)


def get_callees(comparison):
    return [(each.status, each.label.name) for each in comparison.zones.changes[0].callees]


@settings(max_examples=12)
@given(machines, machines, st.sampled_from(["update", "update/ai", "draw/hud"]))
def test_machine_noise_neither_creates_nor_hides_a_change(tmp_path_factory, first, second, slowed):
    directory, before = tmp_path_factory.mktemp("runs"), Run(frames=100, **first)
    same = compare_runs(directory, before, Run(frames=100, **second))
    assert (same.verdict, get_changes_ms(same)) == ("no clear change", {})
    after = Run({slowed: GAME[slowed] + 0.5}, frames=100, **second)
    worse, better = compare_runs(directory, before, after), compare_runs(directory, after, before)
    assert (worse.verdict, better.verdict) == ("regression", "improvement")
    assert (
        list(get_changes_ms(worse)) == list(get_changes_ms(better)) == [slowed.rpartition("/")[2]]
    )


def test_a_change_is_measured_without_off_cpu_time(compare):
    result = compare(Run(), Run(SLOW_AI, preemption_rate=0.5))
    assert get_changes_ms(result) == {"ai": approx_ms(0.5)}
    assert (result.work_ms.before, result.work_ms.after) == (approx_ms(5), approx_ms(5.5))
    assert result.zones.off_cpu_ms == (pytest.approx(0, abs=0.01), approx_ms(5.5 * 0.5 * 3))


def test_a_uniform_slowdown_needs_to_be_large_or_to_repeat(compare):
    twice = compare(Run(), Run(time_scale=2))
    assert (twice.verdict, twice.work_change_ms, get_changes_ms(twice)) == (
        "regression",
        approx_ms(5),
        {},
    )
    assert compare(Run(), Run(time_scale=1.2)).verdict == "no clear change"
    assert compare([Run()] * 3, [Run(time_scale=1.2)] * 3).verdict == "regression"
    noisy_runs = [Run(time_scale=time_scale) for time_scale in (0.9, 1.2, 1.4)]
    assert compare([Run()] * 3, noisy_runs).verdict == "no clear change"


def test_cold_caches_may_double_a_light_frame(compare):
    assert compare(Run(time_scale=0.05), Run(time_scale=0.1)).verdict == "no clear change"
    assert get_changes_ms(compare(Run(time_scale=0.05), Run({"draw/fog": 1}, time_scale=0.1))) == {
        "draw": approx_ms(0.1)
    }


def test_noisy_small_zones_do_not_hide_a_change_in_a_large_one(compare):
    def make_run(physics_ms, *small_ms):
        base = dict.fromkeys(GAME) | {"physics": physics_ms, "render": 2}
        return Run(base | {f"small {index}": ms for index, ms in enumerate(small_ms)})

    result = compare(make_run(2, 0.1, 0.1, 0.05, 0.02), make_run(2.4, 0.06, 0.13, 0.09, 0.01))
    assert (result.verdict, get_changes_ms(result)) == ("regression", {"physics": approx_ms(0.4)})


def test_a_zone_that_differs_between_runs_of_one_side_is_not_significant(compare):
    def make_side(*times):
        return [Run({"update/ai": ms}) for ms in times]

    assert compare(make_side(0.5, 1.5, 0.5), make_side(1.5, 0.5, 1.5)).verdict == "no clear change"


def test_warm_up_does_not_count(compare):
    cold = Run({"update/ai": lambda frame: 8 if frame < 20 else 0.5})
    assert compare(Run(), cold).verdict == "no clear change"


@pytest.mark.parametrize(
    ("cost", "added_ms", "is_partial"),
    [
        (lambda frame: 0.5 + 3 * (frame % 6 == 0), 0.5, False),
        (lambda frame: 0.5 + 2 * (frame >= 140), 2 / 3, True),
    ],
    ids=["every sixth frame", "the last third"],
)
def test_a_cost_in_only_some_frames_is_found(compare, cost, added_ms, is_partial):
    result = compare(Run(), Run({"update/ai": cost}))
    assert (get_changes_ms(result), result.zones.changes[0].is_partial) == (
        {"ai": approx_ms(added_ms)},
        is_partial,
    )


@pytest.mark.parametrize("cost", [1, lambda frame: 4 * (frame % 4 == 0)])
def test_a_wait_in_the_games_own_logic_counts(compare, cost):
    result = compare(Run({"update/sleep": 0}), Run({"update/sleep": cost}))
    assert (result.verdict, get_changes_ms(result)) == ("regression", {"sleep": approx_ms(1)})


def test_vsync_hides_neither_a_regression_nor_an_improvement(compare):
    plain, slow = Run(vsync=True), Run(SLOW_AI, vsync=True)
    worse, better = compare(plain, slow), compare(slow, plain)
    assert (worse.verdict, get_changes_ms(worse)) == ("regression", {"ai": approx_ms(0.5)})
    assert (better.verdict, get_changes_ms(better)) == ("improvement", {"ai": approx_ms(-0.5)})


def test_an_uneven_wait_for_the_gpu_counts(compare):
    result = compare(Run(), Run({"flip": lambda frame: 1.1 + frame % 3}))
    assert (result.verdict, get_changes_ms(result)) == ("regression", {"flip": approx_ms(2)})


@pytest.mark.parametrize(
    "after",
    [
        Run(muted=("physics",)),
        Run(root="C:/other checkout", file="engine/moved.py"),
        Run({"update/physics": None, "update/simulate": 1.5}),
        Run({"update/physics": 0.1, "update/physics/solve": 1.4}),
        Run({"update/physics": 1.0, "draw/hud": 0.9}),
    ],
    ids=["muted", "moved", "renamed", "split", "shifted"],
)
def test_the_same_work_under_other_names_is_no_change(compare, after):
    assert compare(Run(), after).verdict == compare(after, Run()).verdict == "no clear change"


@pytest.mark.parametrize("muted_after", [(), ("ai",)])
def test_a_muted_function_is_named(compare, muted_after):
    result = compare(Run(muted=("ai", "physics")), Run({"update/ai": 1.5}, muted=muted_after))
    assert (get_changes_ms(result), get_callees(result)) == (
        {"update": approx_ms(1)},
        [("muted", "ai")],
    )


def test_new_and_removed_code_is_named(compare):
    fog = Run({"draw/fog": 0.2, "draw/fog/noise": 0.8})
    added, removed = compare(Run(), fog), compare(fog, Run())
    assert (get_changes_ms(added), get_callees(added)) == ({"draw": approx_ms(1)}, [("new", "fog")])
    assert added.zones.changes[0].callees[0].after_ms == approx_ms(1)
    assert (removed.verdict, get_callees(removed)) == ("improvement", [("gone", "fog")])


def make_spikes(ms, every=70):
    return {"update/ai": lambda frame: ms if frame % every == 30 else 0.5}


def test_hitches_count_when_they_are_new_or_longer(compare):
    for before, after in (
        (Run(), Run(make_spikes(40), preemption_rate=0.3)),
        (Run(make_spikes(30)), Run(make_spikes(90))),
    ):
        result = compare(before, after)
        [change] = [change for change in result.hitches if change.is_significant]
        assert (result.verdict, change.cause.name, change.after_count) == ("regression", "ai", 3)
        assert compare(after, before).verdict == "improvement"
    sleeps = Run({"update/sleep": lambda frame: 40 * (frame % 70 == 30)})
    assert compare(Run(), sleeps).verdict == "regression"


def test_frames_that_only_cross_the_hitch_threshold_are_no_change(compare):
    result = compare(Run(make_spikes(18)), Run(make_spikes(21)))
    assert (result.hitch_count.before, result.hitch_count.after) == (0, 3)
    assert result.verdict == "no clear change"


def test_without_zones_whole_frames_are_compare_runs(compare):
    result = compare(Run(), Run(time_scale=2, level="stats"))
    assert (result.verdict, result.zones) == ("regression", None)
    assert result.get_warnings()[0] == "Different settings: level full before, stats after."


def test_counters_and_conditions(compare):
    before = Run(counters={"draws": 10.0, "bodies": 5.0}, info={"cores": 2, "gpu": False})
    info = {"cores": 8, "gpu": True, "processor": "not known to older captures"}
    result = compare(before, Run(counters={"bodies": 5.0, "draws": 30.0, "new": 1.0}, info=info))
    assert [
        (name, each.before, each.after, each.is_significant)
        for name, each in result.counters.items()
    ] == [
        ("draws", 10, 30, True),
        ("new", None, 1, False),
        ("bodies", 5, 5, False),
    ]
    assert result.get_warnings() == [
        "Different machines: number of cores 2 before, 8 after.",
        "Different settings: --gpu off before, on after.",
    ]


@pytest.mark.parametrize("trim", [0, 2])
def test_the_margin_covers_99_in_100_unchanged_columns(trim):
    before, after = np.random.default_rng(1).normal(size=(2, 1, 10, 20_000))
    result = estimate_change(before, after, trim)
    assert 0.003 < np.mean(abs(result.after - result.before) > result.margin) < 0.035
