"""Tests the tables of `fm.load`, whose columns the CSV and Parquet exports share."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from capture_builder import (
    ODD_NAMES,
    CaptureBuilder,
    balanced_events,
    compute_expected_zones,
    make_zone,
)
from hypothesis import given
from hypothesis import strategies as st

import framemeter as fm
from framemeter.format.constants import DETAIL, ENTER


def get_rows(columns, *names):
    """Return the rows of the columns `names`, with milliseconds converted to nanoseconds."""
    selected = [np.rint(columns[n] * 1e6) if n.endswith("_ms") else columns[n] for n in names]
    return list(zip(*[column.tolist() for column in selected], strict=True))


@given(balanced_events, balanced_events, st.integers(1, 12))
def test_each_zone_appears_once_for_any_chunk_size(
    tmp_path_factory, main_events, worker_events, chunk_events
):
    builder = CaptureBuilder(
        {"main": main_events, "worker": worker_events}, chunk_events=chunk_events
    )
    zones = builder.save(tmp_path_factory.getbasetemp() / "whole.fmeter").zones()
    assert get_rows(zones, "thread", "name", "start_ms", "duration_ms", "depth", "self_ms") == [
        (thread, name, start, end - start, depth, self_ns)
        for thread, events in builder.threads.items()
        for name, start, end, depth, self_ns in compute_expected_zones(events)
    ]
    assert not zones["partial"].any()
    assert zones["id"].tolist() == list(range(len(zones["id"])))
    for row, (depth, parent) in enumerate(get_rows(zones, "depth", "parent")):
        ancestors = [earlier for earlier in range(row) if zones["depth"][earlier] == depth - 1]
        assert parent == (ancestors[-1] if depth else -1)


def test_a_frame_range_clips_the_zones_that_cross_it(tmp_path):
    steps = [make_zone("step", 100 * n + 110, 100 * n + 150) for n in range(4)]
    events = make_zone("load", 10, 20) + make_zone("main", 50, 600, *steps)
    builder = CaptureBuilder({"main": events}, 3, {"frames": [100, 200, 300, 400, 500]})
    capture = builder.save(tmp_path / "a.fmeter")
    assert capture.zones()["frame"].tolist() == [-1, -1, 0, 1, 2, 3]
    assert get_rows(capture.zones(range(1, 3)), "frame", "name", "duration_ms", "partial") == [
        (1, "main", 200, True),
        (1, "step", 40, False),
        (2, "step", 40, False),
    ]
    assert capture.zones(range(3, 10**30))["frame"].tolist() == [3, 3]
    assert len(capture.zones(range(9, 12))["name"]) == 0
    with pytest.raises(ValueError, match="must be a range"):
        capture.zones(range(0, 4, 2))


def test_dropped_events_are_a_gap_and_not_self_time(tmp_path):
    events = make_zone(
        "main", 10, 900, *[make_zone("step", n, n + 50) for n in (100, 200, 300, 400)]
    )
    capture = CaptureBuilder({"main": events}, 3, dropped_chunks=(1,)).save(tmp_path / "a.fmeter")
    assert get_rows(capture.zones(), "name", "start_ms", "duration_ms", "partial") == [
        ("main", 10, 140, True),
        ("step", 100, 50, False),
        ("(gap: dropped)", 150, 150, False),
        ("main", 300, 600, True),
        ("step", 300, 50, True),
        ("step", 400, 50, False),
    ]


def test_damage_and_lower_levels_are_gaps(tmp_path):
    events = [event for n in (100, 200, 300) for event in make_zone("step", n, n + 50)]
    levels = ((360, "stats"), (400, "off"), (450, "full"))
    path = tmp_path / "a.fmeter"
    record = CaptureBuilder({"main": events}, 2, levels=levels).save(path).chunks[1][1].header
    damaged = bytearray(path.read_bytes())
    damaged[record.offset + record.body_bytes - 1] ^= 1
    path.write_bytes(damaged)
    assert get_rows(fm.load(path).zones(), "thread", "name", "start_ms", "duration_ms") == [
        ("main", "step", 100, 50),
        ("main", "(gap: damaged)", 150, 100),
        ("main", "step", 300, 50),
        ("Level", "(gap: level stats)", 360, 40),
        ("Level", "(gap: level off)", 400, 50),
    ]


def test_detail_muted_and_partial_columns(tmp_path):
    load = make_zone("load", 10, 90, [(11, DETAIL, "boss.png")], make_zone("tiny", 20, 30))
    builder = CaptureBuilder({"main": [*load, (100, ENTER, "hang")]}, 1, muted=("tiny",))
    assert get_rows(
        builder.save(tmp_path / "a.fmeter").zones(), "name", "detail", "muted", "partial"
    ) == [
        ("load", "boss.png", False, False),
        ("tiny", "", True, False),
        ("hang", "", False, True),
    ]


@pytest.mark.parametrize("library", [pd, pl])
def test_odd_names_and_empty_tables_load(tmp_path, library):
    events = [
        e for n, name in enumerate(ODD_NAMES, 1) for e in make_zone(name, n, n, [(n, DETAIL, name)])
    ]
    counters = {name: [math.nan, 2.0] for name in (*ODD_NAMES, "frame")}
    builder = CaptureBuilder({ODD_NAMES[7]: events}, 5, {"frames": [1, 5, 9]}, counters)
    capture = builder.save(tmp_path / "a.fmeter")
    expected = [name.replace("\ud800", "\\ud800") for name in ODD_NAMES]
    zones = library.DataFrame(capture.zones())
    assert list(zones["name"]) == list(zones["detail"]) == expected
    gauges = library.DataFrame(capture.counters())
    assert list(gauges.columns) == ["frame", *expected, "frame (counter)"]
    assert math.isnan(gauges["=1+1"][0]) and gauges["=1+1"][1] == 2
    empty = CaptureBuilder().save(tmp_path / "b.fmeter")
    assert list(library.DataFrame(empty.zones()).dtypes) == list(zones.dtypes)
    assert len(library.DataFrame(empty.frames())) == len(library.DataFrame(empty.counters())) == 0


def test_a_real_recording_agrees_with_its_report(project):
    project.write("""
        import time, framemeter as fm

        with fm.record("out.fmeter"), fm.zone("main"):
            fm.frame()
            for number in range(20):
                for _ in range(1000):
                    with fm.zone("step", "physics"):
                        fm.count("steps")
                fm.frame("fixed")
                time.sleep(0.5 if number == 10 else 0)
                fm.frame()
    """)
    project.python("game.py")
    capture, report = fm.load(project.capture), project.report()
    frames, zones = pl.DataFrame(capture.frames()), pl.DataFrame(capture.zones())
    assert frames["frame"].to_list() == list(range(20))
    assert frames["frame_ms"].max() == pytest.approx(report["frames"]["frame_ms"]["max"], abs=0.01)
    assert frames["frame_ms"][10] >= 500
    assert capture.counters()["steps"].tolist() == [1000] * 20
    assert len(capture.frames("fixed")["frame"]) == 19
    steps = zones.filter(name="step", category="physics", file="game.py")
    assert steps.group_by("frame").len().sort("frame").rows() == [(n, 1000) for n in range(20)]
    for name in ("main", "step"):
        [total] = [zone for zone in report["zones"] if zone["name"] == name]
        calls = zones.filter(name=name)
        assert len(calls) == total["calls"]
        assert calls["self_ms"].sum() == pytest.approx(total["self_ms"], abs=0.01)
