import gc
import io
import json
import struct
import weakref
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.console import Console

import framemeter as fm
from framemeter.format import constants, records
from framemeter.format.records import CaptureError
from framemeter.reporters.json.report import serialize_report
from framemeter.reporters.text.frame import print_frame
from framemeter.reporters.text.report import print_report
from framemeter.summary import Summary

# Recorded by the first release, from the program in docs/capture-format.md. It must always open.
FORMAT_1 = Path(__file__).with_name("format1") / "basic.fmeter"
with_tmp_path = settings(
    max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def build_report(path):
    """Render every report, and return the JSON one, or None if the capture is rejected."""
    try:
        summary = Summary(fm.load(path))
        print_report(summary, Console(file=io.StringIO()))
        if len(summary.frames):
            print_frame(summary, len(summary.frames) // 2, Console(file=io.StringIO()))
        return json.loads(json.dumps(serialize_report(summary), allow_nan=False))
    except CaptureError:
        return None


def test_a_released_capture_opens_completely():
    report = build_report(FORMAT_1)
    assert (report["complete"], report["frames"]["count"], report["budget_ms"]) == (True, 60, 20)
    assert report["series"]["update"]["count"] == 59
    assert report["counters"]["contacts"]["total"] == 720
    assert report["counters"]["bodies"]["last"] == 59
    cause = report["hitches"][0]["causes"][0]
    assert (report["hitches"][0]["frame"], cause["name"], cause["file"]) == (
        30,
        "time.sleep",
        "game.py",
    )
    assert {zone["name"]: zone["calls"] for zone in report["zones"]}["Physics"] == 60


@with_tmp_path
@given(st.integers(0, FORMAT_1.stat().st_size - 1))
def test_a_truncated_file_is_rejected_or_marked_partial(tmp_path, size):
    (path := tmp_path / "cut.fmeter").write_bytes(FORMAT_1.read_bytes()[:size])
    if report := build_report(path):
        assert not report["complete"]
        assert report["warnings"][0].startswith("Partial")


@with_tmp_path
@given(st.integers(0, FORMAT_1.stat().st_size - 1), st.integers(1, 255))
def test_a_flipped_byte_never_changes_a_number_without_a_warning(tmp_path, offset, xor_mask):
    data = bytearray(FORMAT_1.read_bytes())
    data[offset] ^= xor_mask
    (path := tmp_path / "flipped.fmeter").write_bytes(data)
    if (report := build_report(path)) and report != build_report(FORMAT_1):
        assert not report["complete"]
        assert report["warnings"]


@with_tmp_path
@given(st.data())
def test_corrupt_bodies_with_valid_checksums_raise_no_unexpected_error(tmp_path, data):
    with FORMAT_1.open("rb") as file:
        headers = list(records.scan_headers(file, len(records.PREAMBLE)))
        bodies = [bytearray(records.read_body(file, header)) for header in headers]
    body = data.draw(st.sampled_from(bodies))
    for _ in range(data.draw(st.integers(1, 4))):
        body[data.draw(st.integers(0, len(body) - 1)) if body else slice(0, 0)] = (
            data.draw(st.sampled_from(b"\x00\x10\x7f\xff09")) if body else b"x"
        )
    packer = records.RecordPacker()
    packed = [
        packer.pack_record(header.kind, bytes(body), *header[1:5])
        for header, body in zip(headers, bodies, strict=True)
    ]
    (path := tmp_path / "crafted.fmeter").write_bytes(records.PREAMBLE + b"".join(packed))
    report = build_report(path)
    assert report is None or report["frames"]["count"] <= 119


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"import pygame\n", "not a framemeter capture"),
        (records.PREAMBLE, "before anything was recorded"),
        (struct.pack(constants.PREAMBLE_FORMAT, constants.MAGIC, 99), "upgrade framemeter"),
        (FORMAT_1.read_bytes().replace(b"\n", b"\r\n"), "not a framemeter capture"),
    ],
    ids=["missing", "empty", "foreign", "preamble only", "newer", "sent as text"],
)
def test_an_invalid_file_gives_a_one_line_error(project, contents, message):
    if contents is not None:
        project.capture.write_bytes(contents)
    done = project.framemeter("report", project.capture, status=2)
    [line] = done.stderr.splitlines()
    assert message in line
    assert "out.fmeter" in line


def test_a_missing_frame_or_series_is_named(project):
    assert (
        "frames 0 to 59" in project.framemeter("report", FORMAT_1, "--frame", 60, status=2).stderr
    )
    assert "'update'" in project.framemeter("report", FORMAT_1, "--series", "x", status=2).stderr


def test_a_capture_is_freed_without_a_collection():
    gc.disable()
    try:
        summary = Summary(fm.load(FORMAT_1))
        serialize_report(summary)
        capture = weakref.ref(summary.capture)
        del summary
        assert capture() is None
    finally:
        gc.enable()


def test_refresh_reads_appended_records(tmp_path):
    data = FORMAT_1.read_bytes()
    (path := tmp_path / "live.fmeter").write_bytes(data[: len(data) * 3 // 4])
    capture = fm.load(path)
    assert (len(capture.main_series) < 60, capture.refresh()) == (True, False)
    path.write_bytes(data)
    assert (capture.refresh(), len(capture.main_series), capture.complete) == (True, 60, True)
