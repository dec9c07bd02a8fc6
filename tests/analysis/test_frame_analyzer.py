"""Hitch causes, costs and call trees, on built captures."""

import numpy as np
import pytest
from analysis.games import FULL_COLLECTION, Call, build_calls, build_spike
from capture_builder import CaptureBuilder, FrameSpec, SiteSpec, balanced_events
from hypothesis import given
from hypothesis import strategies as st

from framemeter.analysis.causes import Cause, CauseKind
from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.format.schema.core import SampleRecord
from framemeter.format.schema.kinds import SiteKind

SPIKE_ROW = 10


def analyze_game(builder, path) -> FrameAnalyzer:
    capture = builder.save(path)
    return FrameAnalyzer(capture, capture.main_series)


def find_spike_causes(builder, path) -> tuple[Cause, ...]:
    analyzer = analyze_game(builder, path)
    assert analyzer.hitch_rows.tolist() == [SPIKE_ROW]
    return analyzer.analyze_hitch(SPIKE_ROW).causes


def get_times(causes):
    return [(cause.name, round(cause.extra_ms, 3)) for cause in causes]


def test_a_cause_has_its_longest_detail_and_calling_line(capture_path):
    loads = Call("image.load", 5, detail="icon.png"), Call("image.load", 35, detail="boss.png")
    [cause] = find_spike_causes(build_spike(*loads), capture_path)
    assert (cause.kind, cause.detail, cause.calls) == (SiteKind.LOAD, "boss.png", 2)
    assert (cause.file, cause.line, cause.exact, cause.path) == ("game.py", 21, True, ("update",))
    assert cause.extra_ms == pytest.approx(40)


def test_causes_are_ranked_by_extra_time_and_minor_ones_are_omitted(capture_path):
    frames = [[Call("physics", 9), Call("draw", 1)] for _ in range(21)]
    frames[SPIKE_ROW] = [Call("physics", 29), Call("draw", 26), Call("log", 2)]
    causes = find_spike_causes(build_calls(frames), capture_path)
    assert get_times(causes) == [("draw", 25), ("physics", 20)]


@pytest.mark.parametrize(
    "call",
    [
        Call("json.dumps", 10, (Call("encode", 15), Call("encode", 15))),
        Call("import", 10, (Call("set_up", 15), Call("encode", 15))),
        Call("search", 10, (Call("visit", 0, (Call("search", 30),)),)),
    ],
    ids=["library internals", "import", "recursion"],
)
def test_folded_calls_form_one_cause(capture_path, call):
    assert get_times(find_spike_causes(build_spike(call), capture_path)) == [(call.name, 40)]


def test_a_callback_from_a_library_is_not_folded(capture_path):
    call = Call("json.dumps", 1, (Call("encode", 1, (Call("to_dict", 40),)),))
    [cause] = find_spike_causes(build_spike(call), capture_path)
    assert (cause.name, cause.path) == ("to_dict", ("update", "json.dumps", "to_dict"))


def test_collections_in_different_callers_form_one_cause(capture_path):
    calls = Call(FULL_COLLECTION, 10), Call("spawn", 0, (Call(FULL_COLLECTION, 30),))
    [cause] = find_spike_causes(build_spike(*calls), capture_path)
    assert get_times([cause]) == [("garbage collection", 40)]
    assert (cause.detail, cause.function) == ("generation 2", "spawn")


@pytest.mark.parametrize(
    ("helper_sample_count", "expected"), [(1, ("search", 51)), (4, ("muted_helper", 61))]
)
def test_samples_select_the_line_and_a_dominant_muted_callee(
    capture_path, helper_sample_count, expected
):
    builder = build_spike(Call("search", 40))
    loop = builder.get_site_id("loop", SiteSpec("line", "game.py", 51, "search"))
    helper = builder.get_site_id("helper", SiteSpec("line", "game.py", 61, "muted_helper"))
    start_ns = builder.boundaries["frames"][SPIKE_ROW] + 20_000_000
    for index in range(5):
        stack = (loop, helper) if index < helper_sample_count else (loop,)
        builder.records.append(SampleRecord(1, start_ns + index * 1_000_000, 1_000_000, stack))
    [cause] = find_spike_causes(builder, capture_path)
    assert (cause.name, cause.line, cause.exact) == (*expected, True)


@pytest.mark.parametrize(
    ("name", "cpu_ms", "expected_kind"),
    [
        ("search", 50, SiteKind.FUNCTION),
        ("search", 10, CauseKind.UNSCHEDULED),
        ("time.sleep", 10, SiteKind.BLOCKING),
    ],
)
def test_off_cpu_time_is_unscheduled_unless_the_call_blocks(
    capture_path, name, cpu_ms, expected_kind
):
    builder = build_spike(
        Call(name, 40),
        info={"auto": True},
        get_frame=lambda number: FrameSpec(cpu_ns=(cpu_ms if number == SPIKE_ROW else 10) * 10**6),
    )
    [cause] = find_spike_causes(builder, capture_path)
    assert (cause.kind, round(cause.extra_ms)) == (expected_kind, 40)


def test_a_hitch_at_level_stats_has_an_unrecorded_cause(capture_path):
    [cause] = find_spike_causes(
        build_spike(Call("search", 40), initial_level="stats"), capture_path
    )
    assert (cause.kind, cause.detail) == (CauseKind.UNRECORDED, "the level was stats")
    assert cause.extra_ms == pytest.approx(40)


def test_a_frame_with_dropped_zones_is_in_no_baseline(capture_path):
    builder = build_spike(Call("search", 40), chunk_events=4, dropped_chunks=(4,))
    analyzer = analyze_game(builder, capture_path)
    assert analyzer.select_traced_rows(np.arange(5, 13)).tolist() == [5, 6, 10, 11, 12]
    assert analyzer.find_baseline_rows(SPIKE_ROW) == [5, 6, 11, 12, 13, 14]


def test_costs_omit_waits_and_outlying_frames(capture_path):
    frames = [[Call("physics", 6), Call("draw", 2), Call("Clock.tick", 8)] for _ in range(20)]
    frames[3].append(Call("log", 5))
    analyzer = analyze_game(build_calls(frames), capture_path)
    times = get_times(analyzer.compute_costs(analyzer.normal_rows))
    assert [each for each in times if each[1]] == [("physics", 6), ("draw", 2)]


def test_a_call_tree_has_each_paths_typical_time(capture_path):
    analyzer = analyze_game(build_spike(Call("search", 40)), capture_path)
    assert [
        (row.depth, row.cause.name, round(row.total_ms), round(row.typical_ms))
        for row in analyzer.build_call_tree(SPIKE_ROW)[1:]
    ] == [(1, "update", 50, 10), (2, "search", 40, 0)]


@given(
    balanced_events, st.integers(1, 12), st.sets(st.integers(1, 300_000), min_size=2, max_size=5)
)
def test_self_times_and_unrecorded_time_add_up_to_the_frame(
    tmp_path_factory, events, chunk_events, boundaries
):
    builder = CaptureBuilder({"main": events}, chunk_events, {"frames": sorted(boundaries)})
    analyzer = analyze_game(builder, tmp_path_factory.getbasetemp() / "tree.fmeter")
    for row, frame_ns in enumerate(analyzer.frames.frame_ns):
        tree, unrecorded_ns = analyzer.build_call_tree(row), analyzer.get_profile(row).unrecorded_ns
        assert sum(each.self_ms for each in tree) == pytest.approx(tree[0].total_ms)
        assert tree[0].total_ms * 1e6 + unrecorded_ns == pytest.approx(frame_ns)
        assert unrecorded_ns == 0 or not events
