"""Tests `export --format parquet`."""

import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pytest
from capture_builder import CaptureBuilder, damage_zones
from fleet.runs import export_parquet, get_fleet_json, read_files, save_run
from support import ROOT

from framemeter.exporters import parquet


def count_frames():
    return len(pd.read_parquet("tables/frames"))


def test_duckdb_pandas_and_polars_read_the_same_data_as_load():
    capture = save_run("a.fmeter", 1, spikes={20: {"load": 50}}, labels={"build": "7"})
    save_run("b.fmeter", 2, frames=5, started=1_800_100_000)
    CaptureBuilder().save(Path("empty.fmeter"))
    assert "Added 3 runs to tables." in export_parquet(".")
    assert sorted(os.listdir("tables/runs"))[:2] == ["date=2027-01-15", "date=2027-01-16"]

    [(run, *columns)] = duckdb.sql(
        "SELECT run, frames, hitches, complete FROM 'tables/runs/*/*.parquet' "
        "WHERE labels['build'] = '7' AND date = '2027-01-15'"
    ).fetchall()
    assert columns == [40, 1, True]
    frames = pd.read_parquet("tables/frames").query(f"run == '{run}'").reset_index()
    expected = pd.DataFrame(capture.frames())
    pd.testing.assert_frame_equal(frames[list(expected)], expected)
    assert list(frames.frame[frames.hitch]) == [20]
    assert pl.read_parquet("tables/frames")["cpu_ms"].null_count() == 45
    hitches = pl.read_parquet("tables/hitches").select("frame", "name", "line", "typical_ms")
    assert hitches.rows() == [(20, "load", 7, 10.0)]
    zones = pl.read_parquet("tables/zones").filter(run=run).select("name", "calls", "total_ms")
    assert zones.rows() == [("update", 40, pytest.approx(400)), ("load", 1, pytest.approx(50))]


def test_the_documented_query_runs():
    save_run("a.fmeter", 1, labels={"build": "7"})
    export_parquet("a.fmeter")
    [sql] = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/export.md").read_text("utf-8"), re.S)
    assert duckdb.sql(sql).fetchall() == [("7", "update", pytest.approx(10))]


def test_a_duplicate_run_is_not_added():
    save_run("a.fmeter", 1)
    export_parquet("a.fmeter")
    before = read_files()
    shutil.copy("a.fmeter", "copy.fmeter")
    assert "Added 0 runs to tables. 2 were there already." in export_parquet(
        "a.fmeter", "copy.fmeter"
    )
    assert read_files() == before


@pytest.mark.parametrize("order", [("short", "cut", "whole"), ("whole", "cut", "short")])
def test_only_the_longest_copy_of_a_run_is_kept(order):
    save_run("short", 1, frames=10, end=None)
    save_run("cut", 1, frames=40, end=None)
    save_run("whole", 1, frames=40)
    for name in order:
        export_parquet(name)
    assert len(read_files()) == 4 and count_frames() == 40
    assert list(pd.read_parquet("tables/runs").complete) == [True]


def test_a_finished_capture_replaces_its_partial_export(project):
    project.write("""
        import shutil, time, framemeter as fm

        with fm.record("out.fmeter"):
            while not len(fm.load("out.fmeter").main_series):
                time.sleep(0.01)
                fm.frame()
            shutil.copy("out.fmeter", "early.fmeter")
            fm.frame()
    """)
    project.python("game.py")
    assert "early.fmeter: Partial capture" in export_parquet("early.fmeter")
    export_parquet("out.fmeter")
    assert count_frames() == project.report()["frames"]["count"]
    summary = get_fleet_json(".")
    assert (summary["runs"], summary["repeats"], summary["partial"]) == (1, 2, [])


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot replace a file that is being read")
def test_concurrent_exports_leave_one_copy():
    names = [save_run(f"{n}.fmeter", 1, frames=5 << n % 4, end=None).path for n in range(8)]
    for attempt in range(5):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(parquet.add_capture, [Path(f"t{attempt}")] * 8, map(Path, names)))
        assert len(read_files(f"t{attempt}")) == 4
        assert len(pd.read_parquet(f"t{attempt}/frames")) == 40


@pytest.mark.parametrize("rename_count", range(4))
def test_a_killed_export_is_ignored_and_the_next_export_repairs_it(project, rename_count):
    save_run("short", 1, frames=10, end=None)
    save_run("whole", 1)
    export_parquet("short")
    script = f"""
import os, pathlib
from framemeter.exporters import parquet
renames = iter([os.replace] * {rename_count} + [lambda *_: os._exit(9)])
os.replace = lambda *paths: next(renames)(*paths)
parquet.add_capture(pathlib.Path("tables"), pathlib.Path("whole"))
"""
    project.python("-c", script, status=9)
    assert get_fleet_json("tables")["frames"] == 10
    assert len(list(Path("tables").glob(".*"))) == 4 - rename_count
    export_parquet("whole")
    assert len(read_files()) == 4 and count_frames() == 40


def test_a_full_disk_leaves_nothing_and_stops_the_export(monkeypatch):
    def write_to_full_disk(table, file, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    save_run("a.fmeter", 1), save_run("b.fmeter", 2)
    monkeypatch.setattr("pyarrow.parquet.write_table", write_to_full_disk)
    assert export_parquet(".", status=2).endswith(".parquet: No space left on device\n")
    assert not read_files()


def test_exporting_again_repairs_a_damaged_table():
    save_run("a.fmeter", 1)
    export_parquet("a.fmeter")
    before = read_files()
    [path] = Path("tables/frames").rglob("*.parquet")
    path.write_bytes(before[path][:-9])
    assert "Added 1 run" in export_parquet("a.fmeter")
    assert read_files() == before


def test_broken_captures_are_reported_and_the_others_are_exported():
    save_run("in/good.fmeter", 1)
    damage_zones(save_run("in/damaged.fmeter", 2), 30)
    Path("in/text.fmeter").write_text("hello")
    stderr = export_parquet("in", status=2)
    assert "damaged.fmeter is damaged" in stderr and "text.fmeter is not a" in stderr
    assert "Added 1 run" in stderr and len(read_files()) == 4


@pytest.mark.parametrize(
    ("arguments", "output", "message"),
    [
        (["a.fmeter"], "-", "parquet is written to a"),
        (["a.fmeter"], "a.fmeter", "parquet is written to a"),
        (["a.fmeter", "--frame=3"], "tables", "whole runs"),
        (["a.fmeter", "none.fmeter"], "tables", "none.fmeter: No such file"),
        (["empty"], "tables", "there are no captures"),
    ],
)
def test_invalid_arguments_change_no_files(arguments, output, message):
    save_run("a.fmeter", 1)
    os.mkdir("empty")
    before = read_files(".")
    assert message in export_parquet(*arguments, output=output, status=2)
    assert read_files(".") == before


def test_a_missing_extra_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert 'needs pyarrow: pip install "framemeter[fleet]"' in export_parquet("a.fmeter", status=2)
