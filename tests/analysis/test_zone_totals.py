import pytest
from analysis.games import Call, build_calls
from capture_builder import CaptureBuilder, balanced_events, compute_expected_zones, damage_zones
from hypothesis import given
from hypothesis import strategies as st

from framemeter.analysis.zone_totals import compute_zone_totals


def test_totals_count_recursion_once_and_separate_startup(capture_path):
    call = Call("search", 1, (Call("search", 2), Call("visit", 4)))
    builder = build_calls([[call]] * 3, muted=("visit",))
    builder.boundaries["frames"].pop(0)
    assert [
        (zone.site.name, zone.calls, zone.total_ms, zone.self_ms, zone.startup_ms, zone.muted)
        for zone in compute_zone_totals(builder.save(capture_path))
    ] == [("search", 6, 21, 9, 7, False), ("visit", 3, 12, 12, 4, True)]


def test_a_damaged_chunk_loses_only_its_own_calls(capture_path):
    capture = build_calls([[Call("update", 10)]] * 9, chunk_events=6).save(capture_path)
    damage_zones(capture, 4)
    [zone] = compute_zone_totals(capture)
    assert (zone.calls, zone.total_ms, len(capture.damage)) == (6, 60, 1)


@given(balanced_events, st.integers(1, 12))
def test_totals_match_the_events_for_any_chunk_size(tmp_path_factory, events, chunk_events):
    path = tmp_path_factory.getbasetemp() / "totals.fmeter"
    totals = compute_zone_totals(CaptureBuilder({"main": events}, chunk_events).save(path))
    zones = compute_expected_zones(events)
    assert {total.site.name for total in totals} == {name for name, *_ in zones}
    for total in totals:
        self_ns = [zone_ns for name, *_, zone_ns in zones if name == total.site.name]
        assert (total.calls, total.self_ms * 1e6) == (len(self_ns), pytest.approx(sum(self_ns)))
        assert total.self_ms <= total.total_ms
