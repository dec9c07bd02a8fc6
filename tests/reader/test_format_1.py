"""Captures that commit 88f36b0 recorded from format1/programs. Never record them again."""

import json
import shutil
from pathlib import Path

import pytest
from reader.format1.describe import count_entries, describe_capture

import framemeter as fm
from framemeter.analysis import bottleneck
from framemeter.exporters import EXPORT_FORMATS

FIXTURES = Path(__file__).with_name("format1")
EXPECTED = json.loads((FIXTURES / "expected.json").read_text("utf-8"))
METADATA_KEYS = """info sites threads series counters levels muted dropped samples stalls
    waste growth graphics gl_imports graphics_messages graphics_message_frames renderdoc
    experiments""".split()


@pytest.fixture
def get_report(project):
    def get_report(name):
        shutil.copytree(FIXTURES / "programs", project.directory, dirs_exist_ok=True)
        shutil.copy(FIXTURES / f"{name}.fmeter", project.capture)
        report = project.report()
        assert not [warning for warning in report["warnings"] if "Damaged" in warning]
        return report

    return get_report


def list_findings(report):
    return [
        (f["id"], f["file"], f["line"], round(f["ms_per_frame"], 2)) for f in report["findings"]
    ]


def list_first_causes(report):
    causes = {hitch["frame"]: hitch["causes"][0] for hitch in report["hitches"]}
    return {frame: (each["name"], each["file"], each["line"]) for frame, each in causes.items()}


def test_the_fixtures_hold_every_metadata_key():
    keys = {key for name in EXPECTED for key in count_entries(FIXTURES / f"{name}.fmeter")}
    assert keys == set(METADATA_KEYS)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_contents_equal_those_that_the_release_read(name):
    assert describe_capture(FIXTURES / f"{name}.fmeter") == EXPECTED[name]


@pytest.mark.parametrize("format_name", EXPORT_FORMATS)
def test_each_export_accepts_a_released_capture(project, format_name):
    done = project.framemeter(
        "export", FIXTURES / "findings.fmeter", "--format", format_name, "-o", "exported"
    )
    assert (project.directory / "exported").stat().st_size
    assert "Damaged" not in done.stderr


def test_findings_growth_samples_and_stalls(get_report):
    report = get_report("findings")
    assert list_findings(report) == [
        ("font-in-loop", "findings.py", 26, 0.48),
        ("growing-cost", "findings.py", 21, 0.48),
        ("load-in-loop", "findings.py", 44, 0.26),
    ]
    assert list_first_causes(report)[59] == ("spin", "findings.py", 32)
    causes = [(cause["name"], cause["line"]) for cause in report["hitches"][0]["causes"]]
    assert ("waiting for the GIL", 32) in causes
    assert {zone["name"]: zone["muted"] for zone in report["zones"]}["Bullet.move"]


def test_graphics_findings_and_diagnostics(get_report):
    report = get_report("graphics")
    assert list_findings(report) == [
        ("redundant-state", "graphics.py", 16, 2.12),
        ("gl-error-checks", "graphics.py", 3, 1.83),
        ("unbatched-draws", "graphics.py", 14, 1.30),
        ("gl-leak", "graphics.py", 17, 0.22),
    ]
    graphics = report["graphics"]
    assert graphics["gpu_time"]["p50_ms"] == pytest.approx(1.348, abs=0.001)
    assert graphics["redundant"]["by_function"]["glBlendFunc"] == 1540
    assert graphics["redundant"]["by_line"][1]["made_at"] == "pyglet/sprite.py:218"
    [frame_capture] = graphics["renderdoc"]["captures"]
    assert frame_capture["path"].endswith("/game/graphics-5_capture.rdc")


def test_validation_messages(get_report):
    [message] = get_report("validation")["graphics"]["validation"]["messages"]
    assert (message["file"], message["line"], message["frames"]) == ("validation.py", 9, [2, 4])


def test_a_killed_flight_recording(get_report):
    report = get_report("flight")
    assert (report["complete"], report["dropped_events"]) == (False, 5)
    assert list_first_causes(report) == dict.fromkeys((49, 99), ("time.sleep", "flight.py", 13))


def test_experiments():
    result = bottleneck.find_bottleneck(fm.load(FIXTURES / "experiments.fmeter"))
    assert (result.verdict, result.rounds, result.draw_calls) == ("gpu", 9, 10)
