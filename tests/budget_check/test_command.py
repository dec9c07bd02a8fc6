import json
import math
from pathlib import Path

import pytest
from capture_builder import (
    ODD_NAMES,
    CaptureBuilder,
    FrameSpec,
    SiteSpec,
    build_game,
    build_game_with_hitches,
    damage_zones,
)
from click.testing import CliRunner

from framemeter.cli.check import command


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    """100 frames of 10 ms, of which two have 50 ms more, and a gauge that is set late."""
    monkeypatch.chdir(tmp_path)
    return save_game()


def save_game(**options):
    options = {"counters": {"bodies": [math.nan, *range(99)]}} | options
    spikes = {30: {"Level.load": 50}, 70: {"Level.load": 50}}
    return build_game_with_hitches(100, spikes, **options).save(Path("game.fmeter"))


def run_check(*arguments, status, file="game.fmeter"):
    result = CliRunner().invoke(command, [file, *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert status != 2 or not result.stdout
    return result.output


@pytest.mark.parametrize(
    ("flag", "value", "failing_limit"),
    [
        ("--max-p50=", 10, 9.99),
        ("--max-p95=", 10, 9.99),
        ("--max-p99=", 60, 59.99),
        ("--max-frame=", 60, 59.99),
        ("--max-work-p50=", 6, 5.99),
        ("--max-work-p95=", 6, 5.99),
        ("--max-work-p99=", 56, 55.99),
        ("--max-work=", 56, 55.99),
        ("--max-hitches=", 2, 1),
        ("--min-fps=", 1000 / 11, 91),
        ("--min-frames=", 100, 101),
        ("--max-zone=Level.load=", 49.999999, 49.99),
        ("--max-zone=Level.load=mean:", 0.99999998, 0.99),
        ("--max-counter=bodies=", 98, 97),
        ("--max-counter=bodies=p50:", 49, -1),
    ],
)
def test_each_budget_passes_at_its_value_and_fails_past_it(flag, value, failing_limit):
    save_game(get_frame=lambda _: FrameSpec(wait_ns=4_000_000))
    assert "Passed 1 budget, over 100 frames" in run_check(f"{flag}{value}", status=0)
    output = json.loads(run_check(f"{flag}{failing_limit}", "--json", status=1))
    [budget] = output["budgets"]
    assert (output["passed"], budget["passed"], budget["limit"]) == (False, False, failing_limit)
    assert budget["value"] == pytest.approx(value)


@pytest.mark.parametrize("flag", ["--max-hitches=0", "--max-p99=20", "--max-zone=Level.load=1"])
def test_a_failure_names_the_spike(flag):
    text = run_check(flag, "--max-p50=20", status=1)
    assert "Failed 1 of 2 budgets" in text
    assert "2 times  +50.0 ms  Level.load  made.py:7" in text
    assert "framemeter report game.fmeter --frame 30" in text


def test_a_steady_failure_names_the_cost_and_not_an_isolated_spike():
    frames = [{"update": 2, "physics": 20} | ({"load": 90} if n == 9 else {}) for n in range(50)]
    build_game(frames).save(Path("game.fmeter"))
    [budget] = json.loads(run_check("--max-p50=17", "--json", status=1))["budgets"]
    assert (budget["causes"], budget["frames_over"]) == ([], 50)
    assert [cost["name"] for cost in budget["costs"]][:2] == ["physics", "update"]
    assert "physics" not in run_check("--max-zone=update=1", status=1)


def test_a_failure_caused_by_the_limiter_wait_says_so():
    save_game(get_frame=lambda _: FrameSpec(wait_ns=8_000_000))
    assert "frame limiter's wait" in run_check("--max-p50=5", status=1)


def test_a_value_near_the_limit_is_shown_with_enough_digits():
    build_game_with_hitches(9, usual_ms=20.004).save(Path("game.fmeter"))
    assert "20.004 ms, over the limit of 20 ms" in run_check("--max-p99=20", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there are no budgets"),
        (["--series=frames"], "there are no budgets"),
        (["--max-p99=nan"], "must be a finite number"),
        (["--max-p99=inf"], "must be a finite number"),
        (["--min-fps=-1"], "must be 0 or more"),
        (["--max-zone=update=nan"], "must be a finite number"),
        (["--max-zone=update"], "is not like NAME=4"),
        (["--max-zone=update=p98:4"], "is not like NAME=4"),
        (["--max-zone=load=99"], "no zone 'load' ran in any frame. Did you mean 'Level.load'?"),
        (["--max-counter=body=99"], "no counter 'body'. Known: 'bodies'"),
        (["--max-p99=99", "--series=fixed"], "there is no series 'fixed'"),
        (["--max-p99=99", "--config=none.toml"], "none.toml: No such file"),
    ],
)
def test_invalid_budgets_are_errors(arguments, message):
    assert message in run_check(*arguments, status=2)


@pytest.mark.parametrize(
    ("options", "flag", "message"),
    [
        ({"info": {"end": None}}, "--max-p99=99", "Partial capture"),
        ({"info": {"end": "os._exit"}}, "--max-p99=99", "Partial capture"),
        ({"info": {"dropped_events": 5}}, "--max-p99=99", "5 events were dropped"),
        ({"info": {"dropped_frames": 5}}, "--max-p99=99", "5 frames were dropped"),
        ({"info": {"flight": True}}, "--max-zone=update=99", "a flight recording"),
        ({"info": {"problems": {"it was NaN": 1}}}, "--max-counter=bodies=99", "it was NaN"),
        ({"info": {"problems": {"it was open": 1}}}, "--max-zone=update=99", "it was open"),
        ({"muted": ("update",)}, "--max-zone=update=99", "was muted"),
        ({"levels": ((10**8, "stats"),)}, "--max-zone=update=99", "level stats have no zones"),
        ({"counters": {"hp": [math.nan] * 100}}, "--max-counter=hp=9", "unknown in 100 of 100"),
        ({"counters": {"hp": [1, math.nan] * 50}}, "--max-counter=hp=9", "unknown in 50 of 100"),
    ],
)
def test_a_value_that_may_be_understated_never_passes(options, flag, message):
    save_game(**options)
    assert message in run_check(flag, status=2)


def test_no_frames_and_damage_never_pass(game):
    intact = Path("game.fmeter").read_bytes()
    damage_zones(game, 90)
    assert "Damaged capture" in run_check("--max-p99=99", status=2)
    CaptureBuilder().save(Path("game.fmeter"))
    assert "has no frames" in run_check("--max-hitches=0", status=2)
    for data in (intact + b"more", *(intact[:size] for size in range(0, len(intact), 97))):
        Path("game.fmeter").write_bytes(data)
        run_check("--max-p99=99", status=2)
    assert "No such file" in run_check("--max-p99=99", file="none.fmeter", status=2)


def test_a_zone_that_ran_only_in_start_up_is_unknown():
    builder = build_game_with_hitches(9)
    builder.boundaries["frames"].pop(0)
    builder.threads["main"][0] = (*builder.threads["main"][0][:2], "boot")
    builder.save(Path("game.fmeter"))
    assert "no zone 'boot' ran in any frame" in run_check("--max-zone=boot=1", status=2)


CONFIG = """\
[tool.framemeter]
max_hitches = 1
max-p50 = 11

[tool.framemeter.max-zone]
Level.load = { mean = 2, max = 51 }
update = 11
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_flags_override_the_nearest_config(monkeypatch, encoding):
    Path("pyproject.toml").write_text(CONFIG, encoding, newline="\r\n")
    Path("inner").mkdir()
    Path("inner/pyproject.toml").write_text("[project]\nname = 'inner'")
    monkeypatch.chdir("inner")
    options = {"file": "../game.fmeter"}
    assert "Failed 1 of 5 budgets" in run_check(status=1, **options)
    assert "Passed 5 budgets" in run_check("--max-hitches=2", status=0, **options)
    assert "Failed 2 of 5" in run_check("--max-zone=Level.load=mean:0.5", status=1, **options)
    assert "Passed 1 budget," in run_check("--max-p99=99", "--no-config", status=0, **options)
    assert "has no [tool.framemeter]" in run_check("--config=pyproject.toml", status=2, **options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max-p98 = 20", "there is no budget 'max-p98'. Did you mean 'max-p99'"),
        ("max-p99 = '20 ms'", "must be a number"),
        ("max-p99 = true", "must be a number"),
        ("max-p99 = nan", "finite"),
        (f"max-p99 = {10**400}", "finite"),
        ("max-hitches = 0.5", "must be an integer"),
        ("max-p99 = 1\nmax_p99 = 99", "given twice"),
        ("max-zone = 4", "must map zone names"),
        ("max-zone = {}", "must map zone names"),
        ("max-zone = {update = {}}", "must be a number"),
        ("max-p99 = 16,7", "line 2"),
        ("series = 1", "must be a name"),
    ],
)
def test_an_invalid_config_is_an_error_even_with_valid_options(line, message):
    Path("pyproject.toml").write_text(f"[tool.framemeter]\n{line}")
    text = run_check("--max-p50=99", status=2)
    assert "pyproject.toml: " in text and message in text


def test_odd_names_can_be_budgeted_and_are_escaped():
    frames = [{"update": 1} | ({name: 50} if name else {}) for n in ODD_NAMES for name in (n, 0, 0)]
    build_game(frames).save(Path("game.fmeter"))
    text = run_check(*(f"--max-zone={name}=1" for name in ODD_NAMES), status=1)
    assert text.count("FAIL") == len(ODD_NAMES)
    assert not set(text) & {"\x1b", "\x00", "\x9b", "\ud800"}


def test_a_real_game_from_run_to_check(project):
    project.write("""
        import time, framemeter as fm

        def tiny(): pass

        def load():
            time.sleep(0.4)  # slow

        for frame in range(41):
            for _ in range(500):
                tiny()
            fm.count("bullets", frame)
            if frame == 20:
                load()
            fm.frame()
    """)
    project.run()
    options = {"file": str(project.capture)}
    run_check("--max-counter=bullets=40", "--min-frames=40", status=0, **options)
    text = run_check("--max-zone=load=100", status=1, **options)
    assert f"time.sleep  game.py:{project.find_line('# slow')} in load" in text
    assert "was muted" in run_check("--max-zone=tiny=1000", status=2, **options)


def test_overhead_is_a_cost_of_frame_time_but_not_of_work():
    builder = build_game(
        [{"update": 4, "overlay": 2}] * 30, get_frame=lambda _: FrameSpec(overhead_ns=2_000_000)
    )
    builder.get_site_id("overlay", SiteSpec("overhead"))
    builder.save(Path("game.fmeter"))
    for option, expected in (("--max-p50=5", ["update", "overlay"]), ("--max-work=3", ["update"])):
        [budget] = json.loads(run_check(option, "--json", status=1))["budgets"]
        assert [cost["name"] for cost in budget["costs"] if cost["ms_per_frame"] > 1] == expected
