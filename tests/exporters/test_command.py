import csv
import io
import json
import os
import subprocess
import sys
import tracemalloc

import pandas as pd
import pytest
from capture_builder import (
    ODD_NAMES,
    CaptureBuilder,
    balanced_events,
    compute_expected_zones,
    make_zone,
)
from click.testing import CliRunner
from exporters import logs
from hypothesis import given
from hypothesis import strategies as st
from support import posix, wait_until

from framemeter.cli.export import command
from framemeter.exporters import FILE_FORMATS, chrome, speedscope
from framemeter.format.constants import INFO
from framemeter.reader.timeline import Timeline


@pytest.fixture
def game(tmp_path):
    steps = [make_zone(f"step {n}", n * 10**6 + 10, n * 10**6 + 5010) for n in range(1, 6)]
    frames = {"frames": [n * 10**6 for n in range(1, 7)], "fixed": [10**6, 3 * 10**6, 5 * 10**6]}
    builder = CaptureBuilder(
        {"main": make_zone("main", 5, 7 * 10**6, *steps)}, 3, frames, {"=hp": [5, 4, 3, 2, 1]}
    )
    return builder.save(tmp_path / "game.fmeter")


def run_export(format_name, *arguments, file="game.fmeter", output="-", status=0):
    result = CliRunner().invoke(command, [file, "--format", format_name, "-o", output, *arguments])
    assert result.exit_code == status, (result.output, result.exception)
    return result


def parse_csv(result):
    return list(csv.reader(io.StringIO(result.stdout_bytes.decode(), newline="")))


def write_json(write, capture):
    file = io.BytesIO()
    write(Timeline(capture, capture.main_series), file)
    return json.loads(file.getvalue())


@pytest.mark.parametrize("format_name", ["chrome", "speedscope", "csv", "meterlog", "meterevents"])
@pytest.mark.parametrize(
    ("arguments", "steps"),
    [
        ([], [1, 2, 3, 4, 5]),
        (["--frame", "0"], [1]),
        (["--frames", "1-2"], [2, 3]),
        (["--frame", "3-"], [4, 5]),
        (["--frame", "4-99"], [5]),
        (["--series", "fixed", "--frame", "1"], [3, 4]),
    ],
)
def test_frame_options_select_frames(game, format_name, arguments, steps):
    text = run_export(format_name, *arguments).stdout
    if format_name == "speedscope":
        data = json.loads(text)
        text = str([data["shared"]["frames"][e["frame"]] for e in data["profiles"][0]["events"]])
    assert [n for n in range(9) if f"step {n}" in text] == steps


@given(balanced_events, st.integers(1, 12))
def test_timelines_keep_every_zone_with_distinct_timestamps(tmp_path_factory, events, chunk_events):
    capture = CaptureBuilder({"main": events}, chunk_events).save(
        tmp_path_factory.getbasetemp() / "ties.fmeter"
    )
    expected = compute_expected_zones(events)
    spans = [e for e in write_json(chrome.write_trace, capture)["traceEvents"] if e["ph"] == "X"]
    spans.sort(key=lambda span: span["ts"])
    assert [span["name"] for span in spans] == [name for name, *_ in expected]
    for span, (_, start, end, depth, _) in zip(spans, expected, strict=True):
        assert 0 <= round(span["ts"] * 1000) - start < len(events)
        assert 0 <= round((span["ts"] + span["dur"]) * 1000) - end < len(events)
        assert depth == sum(s["ts"] < span["ts"] < s["ts"] + s["dur"] for s in spans)
    data = write_json(speedscope.write_profiles, capture)
    [profile] = data["profiles"]
    assert [
        data["shared"]["frames"][event["frame"]]["name"] if event["type"] == "O" else ""
        for event in profile["events"]
    ] == [name for _, _, name in events]


def test_csv_has_the_columns_of_load(game):
    run_export("csv", output="zones.csv")
    actual = pd.read_csv("zones.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(actual, pd.DataFrame(game.zones()), check_dtype=False)
    header, row = parse_csv(run_export("csv-frames", "--frame", "2"))
    assert header == [*game.frames(), "'=hp"]
    by_name = dict(zip(header, row, strict=True))
    assert [by_name[key] for key in ("frame", "frame_ms", "cpu_ms", "'=hp")] == [
        "2",
        "1.0",
        "",
        "3.0",
    ]


def test_odd_names_are_escaped(tmp_path):
    names = [*ODD_NAMES, " +1", "-2", "\t=3", "\r=4", "\n=5"]
    events = [
        e for n, name in enumerate(names, 1) for e in make_zone(name, n, n, [(n, INFO, name)])
    ]
    counters = {name: [1.0] for name in names}
    CaptureBuilder({"=main": events, "\x1b[2J\n": events}, 7, {"frames": [1, 99]}, counters).save(
        tmp_path / "game.fmeter"
    )
    for format_name in FILE_FORMATS.keys() - {"html"}:
        assert not set(run_export(format_name).stdout_bytes.decode()) & {"\x1b", "\x00", "\x9b"}
    zones, frames = parse_csv(run_export("csv")), parse_csv(run_export("csv-frames"))
    assert [row[2] for row in zones[1:6]] == [*ODD_NAMES[:3], "\\x1b[31mred\\x00", "'=1+1"]
    assert frames[0][9:] == [row[2] for row in zones[1 : len(names) + 1]]
    assert not any(cell.lstrip().startswith((*"=+-@",)) for cell in [*frames[0], zones[1][1]])
    actual = logs.parse_sections(run_export("meterevents").stdout)
    assert list(actual) == ["Frame Processing", "thread \\x1b[2J\\n"]
    assert all(len(rows) == len(events) for rows in actual.values())


@pytest.mark.parametrize("format_name", FILE_FORMATS)
def test_empty_and_truncated_captures_export(game, tmp_path, format_name):
    CaptureBuilder().save(tmp_path / "empty.fmeter")
    assert run_export(format_name, file="empty.fmeter").stdout
    data = bytearray((tmp_path / "game.fmeter").read_bytes())
    data[game.chunks[1][1].header.offset] ^= 1
    (tmp_path / "game.fmeter").write_bytes(data + b"cut")
    result = run_export(format_name)
    if format_name not in ("csv-frames", "html"):
        assert "Damaged capture" in result.stderr
        assert "(gap: damaged)" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["--frame", "5"], {}, "there is no frame 5: the capture has frames 0 to 4"),
        (["--frame", "3-1"], {}, "ends before it starts"),
        (["--frame", "-1"], {}, "not a frame or a range"),
        (["--series", "nope"], {}, "there is no series 'nope'"),
        ([], {"file": "old.json"}, "old.json is not a framemeter capture"),
        ([], {"file": "none.fmeter"}, "none.fmeter: No such file"),
        ([], {"output": "game.fmeter"}, "game.fmeter: it exists and is not an earlier"),
        ([], {"output": "missing/out.json"}, "missing/out.json: No such file"),
        ([], {"output": "."}, ".: "),
    ],
)
def test_invalid_input_changes_no_files(game, tmp_path, arguments, options, message):
    (tmp_path / "old.json").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run_export("chrome", *arguments, **{"output": "old.json"} | options, status=2)
    assert message in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_export_keeps_the_old_file(game, tmp_path, monkeypatch, error):
    def write_and_fail(timeline, file):
        file.write(b"half")
        raise error

    run_export("chrome", output="old.json")
    old = (tmp_path / "old.json").read_text()
    monkeypatch.setattr(chrome, "write_trace", write_and_fail)
    is_disk_full = isinstance(error, OSError)
    result = run_export("chrome", output="old.json", status=2 if is_disk_full else 1)
    assert ("old.json: No space left" in result.stderr) == is_disk_full
    assert sorted(os.listdir()) == ["game.fmeter", "old.json"]
    assert (tmp_path / "old.json").read_text() == old


@posix
def test_links_and_devices_are_written_through(game):
    os.symlink("real.json", "link.json")
    run_export("chrome", output="link.json")
    assert os.path.islink("link.json") and os.path.getsize("real.json")
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        run_export("chrome", output="pipe")
        assert json.load(reader.stdout)["traceEvents"]


def save_large_capture(path, chunks, chunk_events=2000):
    steps = [make_zone("step", 10 * n, 10 * n + 5) for n in range(1, chunks * chunk_events // 2)]
    return CaptureBuilder({"main": make_zone("main", 1, 10**7, *steps)}, chunk_events).save(path)


@pytest.mark.parametrize("format_name", ["chrome", "speedscope", "meterevents"])
def test_memory_does_not_grow_with_the_capture(tmp_path, format_name):
    peaks = []
    for chunks in (10, 10, 100):  # the first run loads modules
        save_large_capture(tmp_path / "game.fmeter", chunks, 1000)
        tracemalloc.start()
        run_export(format_name, output="out")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@posix
def test_progress_bar_is_shown_and_sigterm_leaves_no_partial_file(project):
    save_large_capture(project.capture, 200)
    arguments = [sys.executable, "-m", "framemeter", "export", project.capture, "--format=csv"]
    master_fd, slave_fd = os.openpty()
    options = project.get_process_options({"TERM": "xterm"})
    with subprocess.Popen([*arguments, "-o", "all.csv"], stderr=slave_fd, **options):
        output = b""
        while b"100%" not in output:
            output += os.read(master_fd, 4096)
    os.close(master_fd), os.close(slave_fd)
    assert b"Exporting" in output
    with subprocess.Popen([*arguments, "-o", "killed.csv"], **options) as process:
        wait_until(lambda: process.poll() is not None or list(project.directory.glob("*.part")))
        process.terminate()
    assert not list(project.directory.glob("*.part"))
    killed, complete = project.directory / "killed.csv", project.directory / "all.csv"
    assert not killed.exists() or killed.read_bytes() == complete.read_bytes()


def test_a_flight_recording_exports_its_discarded_ranges_as_gaps(project):
    project.write("""
        import time, framemeter as fm

        sprite = fm.zone("Sprite")
        with fm.record("out.fmeter", flight=True, budget_ms=200), fm.zone("main"):
            fm.frame()
            for number in range(100):
                with sprite.accumulate(), sprite:
                    time.sleep(0.5 if number == 50 else 0)
                fm.frame()
    """)
    project.python("game.py")
    assert "(gap: not kept)" in [row[2] for row in parse_csv(run_export("csv", file="out.fmeter"))]
    [rows] = logs.parse_sections(
        run_export("meterlog", "--frame=50", file="out.fmeter").stdout
    ).values()
    assert logs.get_durations(rows, "*Sprite")[0] >= 499_000
    assert not logs.get_durations(rows, "Sprite")
    complete = logs.parse_sections(run_export("meterlog", file="out.fmeter").stdout)[
        "Frame Processing"
    ]
    assert (
        logs.get_durations(complete, "(gap: not kept)")
        and len(logs.get_durations(complete, "*Sprite")) < 50
    )
