import sys
from collections import Counter

import pytest
from capture_builder import FrameSpec, build_game_with_hitches
from planted import FRAME_COUNT, HITCH_FRAME, SCENARIOS, HitchScenario
from support import wait_until

from framemeter.recorder.tracing.state import is_compiled


def get_causes(report, first_frame, last_frame, *, unscheduled=False):
    # Load on the test machine adds unscheduled time, which the report rightly lists too.
    return [
        cause
        for hitch in sorted(report["hitches"], key=lambda hitch: -hitch["frame_ms"])
        if first_frame <= hitch["frame"] <= last_frame
        for cause in hitch["causes"]
        if unscheduled or cause["kind"] != "unscheduled"
    ]


@pytest.mark.parametrize("kind", SCENARIOS)
def test_the_first_cause_is_the_injected_one(project, kind):
    scenario = SCENARIOS[kind]
    if kind == "a stopped process" and sys.platform == "win32":
        pytest.skip("Windows has no SIGSTOP")
    project.write(scenario.build_source())
    project.run()
    report = project.report()
    assert report["frames"]["count"] == FRAME_COUNT
    # Another thread or process may take a frame or two to act.
    causes = get_causes(report, HITCH_FRAME, HITCH_FRAME + 3, unscheduled="stopped" in kind)
    assert causes, report["hitches"]
    cause = causes[0]
    assert cause["name"] == scenario.cause_name, causes
    if scenario.detail:
        assert cause["detail"] == scenario.detail
    if scenario.has_line:
        assert (cause["file"], cause["line"]) == ("game.py", project.find_line("# here")), causes


def test_a_gil_holder_is_named_even_if_it_was_mostly_unscheduled(project):
    builder = build_game_with_hitches(100, {50: {"update": 110}}, info={"auto": True})
    start_ns, end_ns = builder.boundaries["frames"][50:52]
    builder.threads["pathfinder"] = []
    builder.stalls = [(start_ns, start_ns, end_ns, 2, 40_000_000, [])]
    builder.get_frame = lambda number: FrameSpec(cpu_ns=10_000_000)
    builder.save(project.capture)
    [hitch] = project.report()["hitches"]
    assert [(cause["kind"], round(cause["extra_ms"])) for cause in hitch["causes"]] == [
        ("unscheduled", 60),
        ("gil", 40),
    ]


def test_a_run_without_a_hitch_reports_no_cause(project):
    project.write(HitchScenario("", "pass").build_source())

    def is_run_clean():
        project.run()
        report = project.report()
        assert report["budget_ms"] == pytest.approx(1000 / 60, abs=0.01)
        return (report["hitches"], report["sustained"], report["warnings"]) == ([], None, [])

    # Load on the test machine can cause a real hitch in any one run.
    wait_until(is_run_clean, timeout_seconds=60)


def test_the_report_starts_with_the_cause_and_fits_24_lines(project):
    project.write(SCENARIOS["image load"].build_source())
    result = project.run()
    lines = result.stderr.strip().splitlines()
    assert result.stdout == ""
    assert lines[0].startswith(f"{FRAME_COUNT} frames at")
    assert "Budget 16.7 ms" in lines[0]
    location = f"game.py:{project.find_line('# here')} in update"
    assert any('pygame.image.load("boss.png")' in line and location in line for line in lines[1:3])
    assert any(line.startswith("Start-up:") for line in lines)
    assert len(lines) <= 24

    tree = project.framemeter("report", project.capture, "--frame", HITCH_FRAME).stdout
    assert "A hitch" in tree
    assert tree.index("main") < tree.rindex("update") < tree.rindex("pygame.image.load")
    assert project.report()["hitches"][0]["causes"][0]["path"] == ["main", "update"]


def test_the_report_of_a_slow_game_starts_with_its_sustained_cost(project):
    setup = "def simulate():\n    for step in range(1_200_000): step * step"
    project.write(HitchScenario("", "pass", setup, "simulate()").build_source())
    lines = project.run().stderr.strip().splitlines()
    assert lines[0].startswith("Sustained cost")
    assert "simulate" in lines[1]
    assert project.report()["sustained"]["costs"][0]["name"] == "simulate"


SPINNING_GAME = """
    import time
    import framemeter as fm

    def spin(seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end: pass
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a thread's count of context switches")
@pytest.mark.skipif(not is_compiled(), reason="uncompiled, the watchdog needs the GIL")
def test_the_watchdog_does_not_take_the_gil_while_frames_are_on_time(project):
    game = """
    from resource import RUSAGE_THREAD, getrusage
    for frame in range(290):
        spin(0.005)
        print(getrusage(RUSAGE_THREAD).ru_nvcsw)
        fm.frame()
    """
    project.write(SPINNING_GAME + game)
    # The game blocks only to hand over the GIL. The watchdog checks every third frame.
    frames_by_switch_count = Counter(project.run().stdout.split())
    assert len(frames_by_switch_count) > 1
    assert max(frames_by_switch_count.values()) > 10


def test_a_hitch_in_a_game_with_no_wait_is_traced_to_its_line(project):
    game = """
    for frame in range(50):
        spin(0.005)
        end = time.thread_time() + 0.1
        while frame == 40 and time.thread_time() < end: pass  # slow
        fm.frame()
    """
    project.write(SPINNING_GAME + game)
    project.run()
    assert get_causes(project.report(), 39, 39)[0]["line"] == project.find_line("# slow")
