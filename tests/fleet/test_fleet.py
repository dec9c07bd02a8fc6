import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from capture_builder import ODD_NAMES, CaptureBuilder, damage_zones
from fleet.runs import export_parquet, get_fleet_json, read_files, run_fleet, save_run
from hypothesis import given, settings
from hypothesis import strategies as st
from support import posix, require_program, wait_until

from framemeter.exporters import tables
from framemeter.fleet import engines, staging
from framemeter.fleet.aggregation import summarize_fleet

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def save_playtest():
    """Save six runs: all have a short hitch, and some have long hitches."""
    for pid in range(6):
        spikes = {10: {"save": 30}} | (
            {n: {"load": 200 + pid} for n in (20, 30)} if pid < 2 else {}
        )
        spikes |= {35: {"think": 50}} if pid > 3 else {}
        labels = {"build": "10" if pid < 2 else "9"}
        save_run(
            f"runs/{pid % 2}/{pid}.fmeter", pid, 40 + 9 * pid, spikes, 9 + pid / 7, labels=labels
        )


def test_causes_are_ranked_by_runs_and_then_by_time():
    save_playtest()
    summary = get_fleet_json("runs")
    assert [(c["name"], c["runs"], c["hitches"], c["lost_ms"]) for c in summary["causes"]] == [
        ("save", 6, 6, 180),
        ("load", 2, 4, 802),
        ("think", 2, 2, 100),
    ]
    worst = summary["causes"][1]["worst"]
    assert (worst["capture"], worst["frame"]) == (os.path.abspath("runs/1/1.fmeter"), 20)
    builds = summary["labels"]["build"]
    assert [(name, b["runs"], b["frames"], b["hitches"]) for name, b in builds.items()] == [
        ("9", 4, 286, 6),
        ("10", 2, 89, 6),
    ]
    text = run_fleet("runs").stdout
    assert text.startswith("6 runs, 375 frames, 4.6 s. 12 hitches, from 3 causes:")
    assert "2   33%        4  802 ms   210 ms  load" in text


def test_captures_datasets_and_duplicates_give_the_same_summary():
    save_playtest()
    expected = get_fleet_json("runs")
    export_parquet("runs")
    assert get_fleet_json("tables") == expected
    shutil.copytree("runs", "second_copy")
    assert get_fleet_json(".") == expected | {"repeats": 12}


@pytest.mark.parametrize("order", [("short", "whole"), ("whole", "short")])
def test_the_longest_copy_of_a_run_is_used(order):
    save_run("short", 1, 10, {5: {"early": 50}}, end=None)
    save_run("whole", 1, 40, {5: {"early": 50}})
    summary = get_fleet_json(*order)
    assert (summary["frames"], summary["causes"][0]["hitches"], summary["partial"]) == (40, 1, [])
    assert get_fleet_json("short")["partial"] == [os.path.abspath("short")]


def test_runs_are_filtered_by_label():
    save_playtest()
    summary = get_fleet_json("runs", "--label", "build=9")
    assert (summary["runs"], summary["unmatched"]) == (4, 2)
    assert [cause["name"] for cause in summary["causes"]] == ["save", "think"]
    assert "Did you mean 'build=9'" in run_fleet("runs", "--label", "biuld=9", status=2).stderr


durations_ms = st.one_of(st.sampled_from([0, 16.66, 16.665, 16.67]), st.floats(0, 4e6))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.lists(durations_ms, max_size=120)), min_size=1))
def test_percentiles_of_pooled_frames_match_numpy(tmp_path_factory, labeled_runs):
    empty_row = dict.fromkeys(tables.SCHEMAS["runs"].names, 0)
    runs = [
        staging.LoadedRun(
            tables.RunRow(**empty_row | {"run": f"{n}", "labels": {"x": x}}),
            {
                "frames": pa.table({"frame_ms": (ms := np.array(times, float)), "work_ms": ms / 3}),
                "hitches": tables.SCHEMAS["hitches"].remove(0).empty_table(),
            },
        )
        for n, (x, times) in enumerate(labeled_runs)
    ]
    directory = tmp_path_factory.mktemp("staging[1]")
    staged = staging.stage_runs(runs, directory)
    with engines.open_duckdb(directory, staging.TABLE_NAMES) as engine:
        summary = summarize_fleet(staged, engine, lambda: None)
    for value, group in {None: summary.total, **summary.groups_by_label["x"]}.items():
        pooled = np.array([t for x, times in labeled_runs if value in (None, x) for t in times])
        assert group.frames == len(pooled)
        for distribution, ms in ((group.frame_ms, pooled), (group.work_ms, pooled / 3)):
            expected = len(ms) and [ms.mean(), *np.percentile(ms, (50, 95, 99, 100))]
            assert (
                list(vars(distribution).values()) == pytest.approx(expected, abs=1e-6)
                if expected
                else (distribution is None)
            )


def test_a_cause_keeps_its_id_when_its_line_moves(project):
    for build in range(2):
        source = """
import time, framemeter as fm
def load():
    time.sleep(0.4)
for frame in range(20):
    if frame == 10:
        load()
    fm.frame()
"""
        project.write("# an edit\n" * build + source)
        project.framemeter("run", "--label", f"build={build}", "game.py")
    summary = get_fleet_json(".")
    [cause] = [cause for cause in summary["causes"] if cause["name"] == "time.sleep"]
    assert (cause["runs"], cause["function"], cause["file"]) == (2, "load", "game.py")
    assert list(summary["labels"]["build"]) == ["0", "1"]


def test_broken_files_are_reported_and_skipped():
    for pid, name in enumerate(("good", "flipped", "lost")):
        save_run(f"{name}.fmeter", pid)
        export_parquet(f"{name}.fmeter", output=f"in/{name}")
    [path] = Path("in/flipped/frames").rglob("*.parquet")
    chunk = pa.parquet.read_metadata(path).row_group(0).column(3)
    data = bytearray(path.read_bytes())
    data[chunk.data_page_offset + chunk.total_compressed_size - 3] ^= 1
    path.write_bytes(data)
    shutil.rmtree("in/lost/hitches")
    damage_zones(save_run("in/damaged.fmeter", 4, spikes={20: {"load": 50}}), 20)
    Path("in/text.fmeter").write_text("hello")
    Path("in/._resource.fmeter").write_text("macOS")
    Path("in/zero.fmeter").touch()
    CaptureBuilder().save(Path("in/no-frames.fmeter"))

    result = run_fleet("in", "--json")
    summary = json.loads(result.stdout)
    assert (summary["runs"], summary["frames"], len(summary["empty"])) == (2, 40, 1)
    assert len(summary["skipped"]) == result.stderr.count("Skipped: ") == 5
    for name in ("flipped", "lost", "damaged.fmeter", "text.fmeter", "zero.fmeter"):
        assert name in result.stderr
    assert "none of the files" in run_fleet("in/lost", status=2).stderr
    assert "1 run with no frames" in run_fleet("in/no-frames.fmeter").stdout


def test_a_run_that_lost_frames_is_partial():
    save_run("a.fmeter", 1, dropped_frames=3)
    assert "1 partial run" in run_fleet(".").stdout


@posix
def test_sigint_during_a_query_raises_keyboard_interrupt(tmp_path):
    with engines.open_duckdb(tmp_path, ()) as engine, pytest.raises(KeyboardInterrupt):
        main = threading.main_thread().ident
        threading.Timer(0.3, signal.pthread_kill, (main, signal.SIGINT)).start()
        engine.run_query("SELECT max(hash(n)) FROM range(1000000000000) AS numbers(n)")


def test_missing_input_is_an_error():
    assert "there are no captures" in run_fleet(".", status=2).stderr
    assert "none: No such file" in run_fleet("none", status=2).stderr


@posix
def test_links_are_followed_once_and_pipes_are_not_read():
    save_run("elsewhere/a.fmeter", 1)
    os.mkdir("in")
    os.symlink("../elsewhere", "in/linked"), os.symlink(".", "in/loop")
    os.mkfifo("in/pipe.fmeter")
    summary = get_fleet_json("in")
    assert (summary["runs"], summary["repeats"], len(summary["skipped"])) == (1, 0, 1)


def save_runs_with_odd_names():
    names = [*ODD_NAMES, "'; DROP TABLE frames; --", "../../out", "[bold]{0}"]
    for pid, name in enumerate(names):
        save_run(
            f"runs/{pid}.fmeter", pid, spikes={9: {name: 50}}, labels={name: name}, program=name
        )
    return {name.encode(errors="backslashreplace").decode() for name in names}


def test_user_text_is_not_interpreted():
    names = save_runs_with_odd_names()
    directory = "it's [a] {b} date=1 é" + (" *?:\udcff" if sys.platform == "linux" else "")
    export_parquet("runs", output=directory)
    assert sorted(os.listdir()) == [directory, "runs"] and len(read_files(directory)) == 4 * len(
        names
    )
    summary = get_fleet_json(directory)
    assert {cause["name"] for cause in summary["causes"]} == names
    assert {name: list(values) for name, values in summary["labels"].items()} == {
        name: [name] for name in names
    }
    assert get_fleet_json(directory, "--label", "lone \ud800=lone \ud800")["runs"] == 1
    assert not set(run_fleet(directory).stdout) & {"\x1b", "\x00", "\x9b"}


@pytest.mark.parametrize(("package", "extra"), [("duckdb", "fleet"), ("pyspark", "spark")])
def test_a_missing_extra_is_reported(monkeypatch, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    stderr = run_fleet(".", *["--spark"] * (extra == "spark"), status=2).stderr
    assert f'needs {package}: pip install "framemeter[{extra}]"' in stderr


def list_descendants(pid):
    pids = []
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                pids += [child, *list_descendants(child)]
    return pids


def get_listening_addresses(pid):
    """Return the addresses on which `pid` and its descendants listen, in /proc's hexadecimal."""
    sockets = set()
    for process_id in (pid, *list_descendants(pid)):
        with suppress(OSError):
            sockets |= {os.readlink(path) for path in Path(f"/proc/{process_id}/fd").iterdir()}
    lines = [
        line for path in Path("/proc/net").glob("tcp*") for line in path.read_text().split("\n")
    ]
    rows = [line.split() for line in lines if line]
    return {row[1][:-5] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


def test_spark_matches_duckdb_and_listens_only_on_loopback(project):
    require_program("java")
    save_runs_with_odd_names()
    shutil.move("runs", "odd")
    save_playtest()
    CaptureBuilder().save(Path("runs/no-frames.fmeter"))
    export_parquet("odd")
    os.mkdir("temporary")
    before, addresses = sorted(os.listdir()), set()
    arguments = ("-m", "framemeter", "fleet", "runs", "tables", "--json", "--spark")
    # Java's C1 compiler is faster than C2 for a job this short.
    env = {"TMPDIR": os.path.abspath("temporary"), "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}
    with project.spawn(*arguments, env=env) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=0.3)
                break
            addresses |= get_listening_addresses(process.pid)
    assert process.returncode == 0, errors
    assert json.loads(output) == get_fleet_json("runs", "tables")
    assert sorted(os.listdir()) == before and not read_files("temporary")
    if sys.platform == "linux":
        loopback = {"0100007F", "0000000000000000FFFF00000100007F", f"{1 << 24:032X}"}
        assert addresses and addresses <= loopback


@pytest.mark.skipif(os.name != "posix", reason="on Windows, Spark also searches elsewhere")
def test_spark_reports_missing_java(project):
    save_run("a.fmeter", 1)
    result = project.framemeter("fleet", ".", "--spark", env={"JAVA_HOME": os.getcwd()}, status=2)
    assert "It needs Java" in result.stderr and "Traceback" not in result.stderr


@linux_only
def test_workers_show_progress_and_exit_when_the_parent_is_killed(project):
    for pid in range(200):
        save_run(f"runs/{pid}.fmeter", pid, 9, {4: {"load": 50}})
    command = [sys.executable, "-m", "framemeter", "fleet", "runs", "--json"]
    os.mkdir("temporary")
    environment = {"TERM": "xterm", "PYTHON_CPU_COUNT": "2", "TMPDIR": os.path.abspath("temporary")}
    master_fd, slave_fd = os.openpty()
    options = project.get_process_options(environment) | {"stdout": subprocess.PIPE}
    with subprocess.Popen(command, stderr=slave_fd, **options) as process:
        os.close(slave_fd)
        output = b""
        with suppress(OSError):
            while data := os.read(master_fd, 4096):
                output += data
        assert json.load(process.stdout)["causes"][0]["runs"] == 200
    os.close(master_fd)
    assert b"Reading 200 files" in output and b"100%" in output
    assert not os.listdir("temporary")

    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        wait_until(lambda: process.poll() is not None or len(list_descendants(process.pid)) >= 3)
        process.kill()
        # The workers hold this pipe too, so it reaches EOF only when they exit.
        process.communicate(timeout=60)
