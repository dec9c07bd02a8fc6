import gc
import math
import time

import numpy as np
import pytest

import framemeter as fm
from framemeter.session import session
from framemeter.summary import Summary


def test_the_three_kinds_of_counter(recorder):
    with recorder():
        fm.count("contacts", 99)  # start-up belongs to no frame
        fm.frame()
        for frame in range(4):
            for _ in range(frame):
                fm.count("contacts", 2)
            if frame % 2:
                fm.gauge("bodies", frame * 1.5)
                fm.count("kills", running=True)
            fm.frame()
    counters = recorder.capture.main_series.counters
    assert counters["contacts"].tolist() == [0, 2, 4, 6]
    assert counters["kills"].tolist() == [0, 1, 1, 2]
    np.testing.assert_array_equal(counters["bodies"], [math.nan, 1.5, 1.5, 4.5])
    totals = {name: counter.total for name, counter in Summary(recorder.capture).counters.items()}
    assert totals == {"contacts": 12, "kills": 2, "bodies": None}


def test_invalid_counter_values_are_counted_and_not_raised(recorder):
    with recorder():
        fm.frame()
        fm.count("hits", np.int32(2))
        for invalid_value in (math.nan, math.inf, None, 10**400):
            fm.count("hits", invalid_value)
        fm.gauge("hits", 7)
        fm.count(["unhashable"])
        for n in range(300):
            fm.count(f"counter {n}")
        fm.frame()
    assert recorder.capture.main_series.counters["hits"].tolist() == [2]
    assert sum(recorder.capture.info.usage_error_counts.values()) == 6 + 300 - 255


def test_a_named_series_has_statistics_of_its_own(recorder):
    with recorder():
        fm.frame()
        fm.frame("update")
        for _ in range(5):
            for _ in range(3):
                fm.count("steps")
                fm.frame("update")
            fm.frame()
    series = recorder.capture.series
    assert series["frames"].counters["steps"].tolist() == [3] * 5
    assert series["update"].counters["steps"].tolist() == [1] * 15
    assert Summary(recorder.capture, "update").statistics.count == 15


def test_frame_times_agree_with_the_clock(recorder):
    with recorder():
        time.sleep(0.1)
        before = time.perf_counter_ns()
        fm.frame()
        time.sleep(4.5)  # longer than an event's own delta can hold
        with fm.zone("late"):
            pass
        fm.frame()
        elapsed = time.perf_counter_ns() - before
    summary = Summary(recorder.capture)
    assert 4.5e9 <= summary.frames.frame_ns[0] <= elapsed + 1e4
    assert summary.startup_ms >= 100
    [zones] = recorder.capture.read_zones(1, int(summary.frames.start_ns[0] + 4.4e9), 10**12)
    assert "late" in [recorder.capture.sites[site].name for site in zones.site]


def run_frames():
    for _ in range(4):
        with fm.zone("work"):
            fm.count("things")
            fm.info("text")
            gc.collect(0)
        fm.frame()


@pytest.mark.parametrize(
    ("level", "frames", "zones"), [("off", 0, 0), ("stats", 3, 1), ("full", 3, 2)]
)
@pytest.mark.parametrize("by_environment", [False, True])
def test_levels(recorder, monkeypatch, level, frames, zones, by_environment):
    monkeypatch.setenv("FRAMEMETER_LEVEL", f" {level.upper()}" if by_environment else "off")
    with recorder(level=None if by_environment else level):
        run_frames()
    assert len(recorder.capture.main_series) == frames
    assert len(recorder.capture.counter_records) == bool(frames)
    expected_names = ["garbage collection, generation 0", "work"]
    assert [
        name for name in expected_names if name in recorder.get_zone_totals()
    ] == expected_names[:zones]


def test_time_at_level_off_belongs_to_no_frame(recorder):
    with recorder(auto=True):
        run_frames()
        fm.set_level("off")
        time.sleep(0.5)
        run_frames()
        fm.set_level("full")
        run_frames()
    assert len(recorder.capture.main_series) == 6
    assert recorder.capture.main_series.frame_ns.max() < 0.5e9
    assert recorder.get_zone_totals()["run_frames"].calls == 2
    with pytest.raises(ValueError, match="'loud'"):
        fm.set_level("loud")


def test_at_level_stats_a_hitch_says_that_its_cause_is_unknown(recorder):
    with recorder(level="stats"):
        for frame in range(10):
            time.sleep(0.2 if frame == 5 else 0)
            fm.frame()
    cause = Summary(recorder.capture).hitches[0].causes[0]
    assert (cause.kind, cause.detail) == ("unrecorded", "the level was stats")


def test_the_snapshot_holds_recent_and_slowest_frames(recorder):
    with recorder():
        fm.frame()
        for frame in range(6000):
            with fm.zone("step"):
                if frame == 3:
                    time.sleep(0.3)
            fm.count("things", frame)
            fm.frame()
        snapshot = fm.snapshot(frames=10**6)
    assert snapshot.frame_count == 6000
    assert [frame.frame for frame in snapshot.frames] == list(range(6000 - 4096, 6000))
    assert snapshot.counters == {"things": 5999}
    assert (snapshot.dropped_events, snapshot.dropped_frames) == (0, 0)
    slowest = snapshot.slowest[0]
    assert (slowest.frame, slowest.counters) == (3, {"things": 3})
    assert slowest.frame_ms >= slowest.zones()[0].duration_ms >= 299
    assert slowest.zones()[0].name == "step"


def test_a_full_queue_drops_events_and_shows_a_gap(recorder):
    with recorder(budget_ms=1):
        fm.frame()
        with fm.zone("outer"):
            session.active.pause_threads()
            while not fm.snapshot(frames=0).dropped_events:
                for _ in range(1000):
                    fm.info("x" * 1000)
            fm.info("")
            session.active.writer.flush()
            session.active.resume_threads()
            with fm.zone("after"):
                pass
        fm.frame()
    summary = Summary(recorder.capture)
    [gap] = recorder.capture.list_gaps(1)
    assert gap.reason == "dropped"
    assert recorder.list_zone_paths()[-1] == "outer/after"
    assert summary.analyzer.get_profile(0).unrecorded_ns == pytest.approx(
        gap.end_ns - gap.start_ns, abs=10
    )
    assert "events were dropped" in summary.get_warnings()[0]


def test_a_program_that_never_records_writes_nothing_and_starts_nothing(project):
    project.write("""
        import _thread, gc, sys
        import framemeter as fm
        with fm.zone("a"), fm.zone("a").accumulate():
            fm.count("b"); fm.gauge("c", 1); fm.info("d"); fm.frame()
        print(fm.snapshot().frames, _thread._count(), gc.callbacks, sys.monitoring.get_tool(4))
        fm.set_level("full"); fm.stop()
    """)
    assert project.python("game.py").stdout == "[] 0 [] None\n"
    assert [path.name for path in project.directory.iterdir()] == ["game.py"]


def test_recording_loads_only_the_standard_library_and_leaves_no_hook(project):
    project.write("""
        import _thread, gc, sys
        before = set(sys.modules)
        import framemeter as fm
        with fm.record(auto=True) as recording: fm.frame()
        new = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(sorted(n for n in new - sys.stdlib_module_names if "cython" not in n))
        print(_thread._count(), gc.callbacks, sys.monitoring.get_tool(4))
    """)
    assert project.python("game.py").stdout == "['framemeter']\n0 [] None\n"
    assert (project.directory / "game.fmeter").exists()


def test_an_unwritable_capture_does_not_stop_the_program(project):
    project.write("""
        import framemeter as fm
        print(fm.start("no/directory/x.fmeter")); fm.frame(); fm.frame()
        print(fm.snapshot().frame_count)
    """)
    result = project.python("game.py")
    assert result.stdout == "None\n1\n"
    assert "no/directory/x.fmeter" in result.stderr


def test_a_second_recording_raises(recorder, tmp_path):
    with recorder(), pytest.raises(RuntimeError, match="already running"):
        fm.start(tmp_path / "other.fmeter")


def test_a_capture_holds_no_environment_values_or_source(project):
    project.write("""
        import framemeter as fm
        def login(password): return len(password)  # SECRET comment
        for _ in range(3): login("SECRET value"); fm.frame()
    """)
    project.run("game.py", "SECRET argument", env={"TOKEN": "SECRET variable"})
    from framemeter.format import records

    with project.capture.open("rb") as file:
        capture_records = list(records.scan_headers(file, len(records.PREAMBLE)))
        contents = b"".join(records.read_body(file, record) for record in capture_records)
    assert b"login" in contents
    assert b"SECRET" not in contents


def test_a_sleep_is_a_wait_only_where_it_paces_the_loop(recorder):
    def sleep_until(deadline):
        time.sleep(max(deadline - time.perf_counter(), 0.0))

    with recorder(auto=True):
        start = time.perf_counter()
        for frame in range(24):
            fm.frame()
            with fm.zone("logic"):
                time.sleep(0.004 + 0.004 * (frame % 3))
            sleep_until(start + (frame + 1) * 0.06)
    frames = recorder.capture.main_series
    assert np.median(frames.wait_ns[-8:]) > 30e6
    assert frames.work_ns.min() >= 4e6


def test_a_zone_left_open_by_a_level_change_is_not_a_cause(recorder):
    with recorder(), fm.zone("whole game"):
        fm.set_level("stats")
        for frame in range(10):
            time.sleep(0.2 if frame == 5 else 0)
            fm.frame()
    summary = Summary(recorder.capture)
    assert [cause.kind for cause in summary.hitches[0].causes] == ["unrecorded"]
    assert summary.typical_costs == []


def test_a_recording_that_a_meter_started_is_replaceable(recorder, tmp_path):
    fm.meter("on", tmp_path)
    fm.meter("off")
    with recorder():
        run_frames()
    assert len(recorder.capture.main_series) == 3
