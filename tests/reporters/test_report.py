"""The text and JSON reports, on built captures."""

import io
import json

import pytest
from capture_builder import (
    CaptureBuilder,
    FrameSpec,
    build_game,
    build_game_with_hitches,
    damage_zones,
    make_zone,
)
from comparison.runs import Run, compare_runs
from rich.console import Console

from framemeter.budget_check.config import parse_config
from framemeter.budget_check.evaluation import check_budgets
from framemeter.comparison.evaluation import Comparison
from framemeter.findings.finding import Finding
from framemeter.format.schema.findings import FindingId
from framemeter.reporters.json.check import serialize_check
from framemeter.reporters.json.comparison import serialize_comparison
from framemeter.reporters.json.records import serialize_finding
from framemeter.reporters.json.report import serialize_report
from framemeter.reporters.text.frame import print_frame
from framemeter.reporters.text.report import print_report
from framemeter.summary import Summary

SPIKES = {20: {"Level.load": 50}, 40: {"Level.load": 30}}
CALL_KEYS = "name kind detail file line function exact calls"


def summarize_game(builder, directory) -> Summary:
    return Summary(builder.save(directory / "game.fmeter"))


def capture_lines(print_function, *arguments):
    file = io.StringIO()
    print_function(*arguments, Console(file=file, width=120, color_system=None))
    return file.getvalue().splitlines()


def get_keys(value):
    return " ".join(value)


def test_the_report_starts_with_hitches_by_cause(tmp_path):
    lines = capture_lines(
        print_report, summarize_game(build_game_with_hitches(60, SPIKES), tmp_path)
    )
    assert lines[:2] == [
        "60 frames at 88.2 FPS, 1% low 17. Budget 16.7 ms, typical work 10.0 ms. "
        "2 hitches, from 1 cause:",
        "  2 times  +40 ms  Level.load  made.py:7  worst: frame 20, 60 ms",
    ]
    assert "  10.0 ms  100%  update  made.py:7" in lines


def test_a_sustained_cost_comes_before_the_headline(tmp_path):
    lines = capture_lines(print_report, summarize_game(build_game([{"ai": 30}] * 9), tmp_path))
    assert lines[0].startswith("Sustained cost: 9 frames (100%) over the 16.7 ms budget")
    assert lines[2].endswith("No hitches.")


def test_a_capture_with_no_frames_lists_its_longest_zones(tmp_path):
    summary = summarize_game(CaptureBuilder({"main": make_zone("boot", 1, 5_000_001)}), tmp_path)
    lines = capture_lines(print_report, summary)
    assert lines[0].startswith("No frames were seen")
    assert lines[-1] == "  5.0 ms  boot  made.py:7"
    frames = serialize_report(summary)["frames"]
    assert (frames["count"], frames["fps"], frames["work_ms"]["p99"]) == (0, None, None)


def test_one_frame_is_shown_beside_typical_times(tmp_path):
    summary = summarize_game(build_game_with_hitches(60, SPIKES), tmp_path)
    assert capture_lines(print_frame, summary, 20) == [
        "Frame 20: 60.0 ms, of which 60.0 ms work. Budget 16.7 ms. A hitch, from:",
        "  +50.0 ms  Level.load  made.py:7",
        "",
        "    ms  typical   own  calls  zone",
        "  50.0     0.00  50.0      1  Level.load  made.py:7",
        "  10.0     10.0  10.0      1  update  made.py:7",
    ]


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        ({"python": "3.99.0", "disabled_features": ["call arguments"]}, "Python (3.99.0) is not"),
        ({"problems": {"pyglet 9 is not supported": 1}}, "pyglet 9 is not supported"),
    ],
)
def test_compatibility_warnings_come_first(tmp_path, info, expected):
    summary = summarize_game(build_game_with_hitches(9, info=info), tmp_path)
    assert expected in capture_lines(print_report, summary)[0]
    assert expected in capture_lines(print_frame, summary, 0)[0]
    assert expected in serialize_report(summary)["warnings"][0]


def test_damage_found_while_reporting_is_reported(tmp_path):
    summary = summarize_game(build_game_with_hitches(100), tmp_path)
    damage_zones(summary.capture, 90)
    report = serialize_report(summary)
    assert not report["complete"] and report["warnings"][0].startswith("Damaged capture")


def test_report_check_and_compare_agree_on_work(tmp_path):
    frame = FrameSpec(wait_ns=3_000_000, overhead_ns=2_000_000)
    builder = build_game_with_hitches(30, initial_level="stats", get_frame=lambda _: frame)
    summary = summarize_game(builder, tmp_path)
    report = serialize_report(summary, 0)
    check = serialize_check(check_budgets(summary.capture, parse_config({"max-work-p50": 1})))
    comparison = serialize_comparison(Comparison([summary], [summary]))
    assert report["frames"]["work_ms"]["p50"] == report["frame"]["work_ms"] == 5
    assert check["budgets"][0]["value"] == comparison["work_ms"]["before"] == 5
    assert "of which 5.0 ms work" in capture_lines(print_frame, summary, 0)[0]


def test_the_reports_json_keys(tmp_path):
    builder = build_game_with_hitches(60, SPIKES, counters={"bodies": [1.0] * 60})
    report = json.loads(json.dumps(serialize_report(summarize_game(builder, tmp_path), 20)))
    assert get_keys(report) == (
        "schema complete warnings program labels engine budget_ms startup_ms dropped_events "
        "dropped_frames frames series hitches sustained typical zones gc counters gaps problems "
        "graphics simulation findings frame"
    )
    assert get_keys(report["hitches"][0]["causes"][0]) == f"{CALL_KEYS} path extra_ms"
    assert get_keys(report["typical"][0]) == f"{CALL_KEYS} path ms_per_frame holds_muted"
    tree_keys = f"{CALL_KEYS} depth total_ms self_ms typical_ms muted"
    assert get_keys(report["frame"]["tree"][0]) == tree_keys
    assert get_keys(report["counters"]["bodies"]) == "kind total mean min max last"
    finding = Finding(FindingId.GC_PAUSES, "game.py", 1, "main", 1.0, "", "", "")
    assert get_keys(serialize_finding(finding)) == (
        "id file line function ms_per_frame message evidence fix pause_ms grows"
    )


def test_the_comparisons_json_keys(tmp_path):
    after = Run({"draw/fog": 1, "update/ai": lambda frame: 40 if frame == 30 else 0.5}, frames=60)
    result = serialize_comparison(compare_runs(tmp_path, Run(frames=60), after))
    assert get_keys(result["work_ms"]) == "before after margin clear"
    assert get_keys(result["machine"]) == "speed off_cpu_ms"
    assert get_keys(result["zones"][0]) == (
        "kind name file line function before_ms after_ms change_ms margin_ms clear in_part "
        "calls_before calls_after inside"
    )
    callee_keys = "kind name file line function status before_ms after_ms"
    assert get_keys(result["zones"][0]["inside"][0]) == callee_keys
    assert get_keys(result["hitches"][0]) == (
        f"{CALL_KEYS} path extra_ms before after before_ms after_ms worse clear"
    )
