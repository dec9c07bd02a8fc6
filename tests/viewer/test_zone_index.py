"""Compares the zone index's responses with a direct replay of the same events."""

import base64
import math
import zlib
from collections import Counter, defaultdict

import numpy as np
import pytest
from capture_builder import CaptureBuilder, compute_expected_zones, make_balanced_events, make_zone
from hypothesis import given, settings
from hypothesis import strategies as st
from viewer.scene import MS, build_context, build_scene

from framemeter.analysis.zone_totals import compute_zone_totals
from framemeter.reader.capture import Capture
from framemeter.viewer.capture_view import CaptureView
from framemeter.viewer.encoding import pack_column
from framemeter.viewer.routes import zones
from framemeter.viewer.zone_index import index, tree
from framemeter.viewer.zone_index.index import TimeBudget, ZoneIndex

steps = st.tuples(
    st.sampled_from([1, 7, 900, 50_000]), st.sampled_from(["a", "b", "c", None, None])
)
event_lists = st.lists(steps, min_size=30, max_size=120).map(
    lambda later_steps: make_balanced_events([(1, "a"), *later_steps])
)


@pytest.fixture(autouse=True, scope="module")
def shrink_nodes():
    """With these limits, a few dozen events make a tree that is several levels deep."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tree, "LEAF_EVENTS", 6)
        patch.setattr(index, "SUMMARY_PIXELS", 4)
        patch.setattr(index, "MAX_CACHED_ROWS", 20)
        yield


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("index") / "built.fmeter"


def unpack_column(column):
    planes = np.frombuffer(zlib.decompress(base64.b64decode(column["data"])), np.uint8)
    words = np.ascontiguousarray(planes.reshape(column["width"], -1).T)
    return words.view("<u4" if column["width"] == 4 else "<f8").ravel()


def get_indexed_statistics(view):
    zones.advance_index(build_context(view))
    return zones.get_zone_statistics(build_context(view), 1, "all")


@given(st.lists(st.floats() | st.integers(0, 1 << 33).map(float), min_size=1))
def test_packed_columns_round_trip(values):
    np.testing.assert_array_equal(unpack_column(pack_column(np.array(values), 0)), values)


@settings(max_examples=40)
@given(event_lists, st.integers(0, 22))
def test_each_bucket_has_its_longest_zone_and_its_count(path, events, shift):
    capture = CaptureBuilder({"main": events}, 3).save(path)
    budget = TimeBudget(math.inf)
    lanes, unread_leaves = ZoneIndex(capture).query_lanes(1, 0, capture.duration_ns, shift, budget)
    expected = defaultdict(list)
    for _, start, end, depth, _ in compute_expected_zones(events):
        expected[depth, start >> shift].append(end - start)
    columns = (lanes.lane, lanes.start_ns >> shift, lanes.end_ns - lanes.start_ns, lanes.count)
    assert list(zip(*columns, strict=True)) == [
        (*key, max(durations), len(durations)) for key, durations in sorted(expected.items())
    ]
    assert not unread_leaves and not lanes.unfinished.any()


@settings(max_examples=40)
@given(event_lists, st.floats(0, 0.5), st.floats(0.5, 1))
def test_statistics_are_exact_for_any_time_range(path, events, from_fraction, to_fraction):
    from_ns, to_ns = int(from_fraction * events[-1][0]), int(to_fraction * events[-1][0]) + 1
    capture = CaptureBuilder({"main": events}, 3, {"frames": [from_ns, to_ns]}).save(path)
    response = get_indexed_statistics(CaptureView(capture))
    calls, total_ns, self_ns, stack, previous_ns = Counter(), Counter(), Counter(), [], 0
    for time_ns, is_enter, name in events:
        elapsed_ns = max(min(time_ns, to_ns) - max(previous_ns, from_ns), 0)
        total_ns.update(dict.fromkeys(stack, elapsed_ns))
        self_ns.update(dict.fromkeys(stack[-1:], elapsed_ns))
        stack, previous_ns = [*stack, name] if is_enter else stack[:-1], time_ns
        calls[name] += bool(is_enter) and from_ns < time_ns <= to_ns
    for key, expected in (("calls", calls), ("total_ns", total_ns), ("self_ns", self_ns)):
        actual = Counter({capture.sites[row["site"]].name: row[key] for row in response["zones"]})
        assert +actual == +expected
    nodes = response["flame_nodes"]
    assert sum(node["total_ns"] for node in nodes if node["depth"] == 0) == self_ns.total()
    assert sum(node["self_ns"] for node in nodes) == self_ns.total()


@settings(max_examples=25)
@given(event_lists, st.integers(2, 30))
def test_zone_times_count_recursion_once(path, events, boundary_count):
    boundaries = sorted(set(np.linspace(0, events[-1][0], boundary_count).astype(int).tolist()))
    capture = CaptureBuilder({"main": events}, 3, {"frames": boundaries}).save(path)
    view, times_ns = CaptureView(capture), []
    while len(times_ns) < len(capture.main_series):
        response = zones.get_zone_times(build_context(view, 0), 1, 1, first_row=len(times_ns))
        values = unpack_column(response["times_ns"])
        assert len(values)
        times_ns += values.tolist()
    is_in_zone = np.zeros(events[-1][0], bool)
    for name, start, end, *_ in compute_expected_zones(events):
        is_in_zone[start:end] |= name == "a"
    assert times_ns == np.add.reduceat(is_in_zone, boundaries[:-1], dtype=int).tolist()


def test_percentiles_are_within_one_bin_and_totals_match_the_report(path):
    durations = np.random.default_rng(1).lognormal(10, 1.5, 400).astype(int) + 1
    events = [
        event
        for end, duration in zip(np.cumsum(durations + 1).tolist(), durations.tolist(), strict=True)
        for event in make_zone("a", end - duration, end)
    ]
    capture = CaptureBuilder({"main": events}, 25).save(path)
    [row] = get_indexed_statistics(CaptureView(capture))["zones"]
    expected = np.percentile(durations, (50, 99), method="inverted_cdf")
    assert [row["median_ns"], row["p99_ns"]] == pytest.approx(expected, rel=0.022)
    [reported] = compute_zone_totals(capture)
    assert (row["calls"], row["total_ns"] / 1e6) == (reported.calls, reported.total_ms)


def test_a_pending_timeline_marks_unread_ranges_and_later_requests_finish_it(path):
    capture = build_scene().save(path)
    view, arguments = CaptureView(capture), (0, capture.duration_ns, 2)
    responses = [zones.get_timeline(build_context(view, 1e-9), *arguments)]
    assert zones.UNREAD_REASON in [gap["reason"] for gap in responses[0]["tracks"][0]["gaps"]]
    while responses[-1]["pending"]:
        responses.append(zones.get_timeline(build_context(view, 1e-9), *arguments))
        assert len(responses) < 100
    assert responses[-1] == zones.get_timeline(build_context(CaptureView(capture)), *arguments)


def test_a_damaged_chunk_is_a_gap_and_the_other_chunks_are_read(path):
    chunk = build_scene().save(path).chunks[1][5]
    with path.open("r+b") as file:
        file.seek(chunk.header.offset + 20)
        file.write(b"damage")
    context = build_context(CaptureView(Capture(path)))
    response = zones.get_timeline(context, chunk.start_ns - 20 * MS, chunk.end_ns + 20 * MS, 800)
    gap = {"start_ns": chunk.start_ns, "end_ns": chunk.end_ns, "reason": "damaged"}
    assert response["tracks"][0]["gaps"] == [gap]
    assert response["tracks"][0]["lanes"]


def test_an_incrementally_updated_index_matches_a_new_index(project):
    project.write("""
        import time, framemeter as fm
        with fm.record("out.fmeter"):
            for _ in range(260):
                with fm.zone("step"):
                    time.sleep(0.01)
                fm.frame()
    """)
    project.python("game.py")
    data, growing_path = project.capture.read_bytes(), project.directory / "growing.fmeter"

    def count_calls(view):
        budget = TimeBudget(math.inf)
        view.index.build_summaries(budget)
        sums = view.index.query_sums(1, 0, view.capture.duration_ns, budget)
        return sums.by_site.columns[0].tolist()

    growing_path.write_bytes(data[: len(data) // 2])
    view = CaptureView(Capture(growing_path))
    for size in np.linspace(len(data) // 2, len(data), 12).astype(int):
        growing_path.write_bytes(data[:size])
        view.read_new_records()
        assert count_calls(view) == count_calls(CaptureView(Capture(growing_path)))
    assert max(count_calls(view)) == 260
