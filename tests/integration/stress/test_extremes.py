"""Programs with extreme workloads. FRAMEMETER_STRESS=full runs each at its full size."""

import os
import shutil
from pathlib import Path

import pytest

IS_FULL_SIZE = os.environ.get("FRAMEMETER_STRESS") == "full"
SIZES = {
    "threads": (500, 20_000),
    "brief_threads": (1000, 10_000),
    "recursion": (5000, 5000),
    "names": (60_000, 1_000_000),
    "generated": (3000, 100_000),
    "frames": (50_000, 1_000_000),
}
# The frames of "threads" have no fixed size.
MAX_JOBS_PER_FRAME = {
    "brief_threads": 10,
    "recursion": 5000,
    "names": 1000,
    "generated": 100,
    "frames": 1,
}


@pytest.mark.parametrize("name", SIZES)
def test_the_program_runs_and_every_job_is_counted(project, name):
    shutil.copy(Path(__file__).with_name("programs") / f"{name}.py", project.directory / "game.py")
    result = project.run("game.py", SIZES[name][IS_FULL_SIZE])
    assert "Traceback" not in result.stderr
    job_count, report = int(result.stdout), project.report()
    call_count = sum(
        z["calls"] for z in report["zones"] if (z["name"], z["kind"]) == ("job", "zone")
    )
    assert report["complete"]
    # A dropped event loses at most one call, and a dropped frame only the counts of that frame.
    assert 0 <= job_count - call_count <= report["dropped_events"]
    max_lost_count = report["dropped_frames"] * MAX_JOBS_PER_FRAME.get(name, job_count)
    assert 0 <= job_count - report["counters"]["jobs"]["total"] <= max_lost_count
    assert all("too many names" in w or "dropped" in w for w in report["warnings"])


PROFILERS = {
    "cProfile": (
        "import cProfile; p = cProfile.Profile(); p.enable()",
        "p.disable(); print([e.callcount for e in p.getstats() if e.code is step.__code__])",
    ),
    "setprofile": (
        "seen = []; sys.setprofile(lambda f, e, a: e == 'call' and seen.append(f.f_code))",
        "sys.setprofile(None); print([seen.count(step.__code__)])",
    ),
    "monitoring": (
        "m = sys.monitoring; m.use_tool_id(3, 'other'); seen = []\n"
        "m.register_callback(3, m.events.PY_START, lambda code, _: seen.append(code))\n"
        "m.set_events(3, m.events.PY_START)",
        "m.free_tool_id(3); print([seen.count(step.__code__)])",
    ),
    "VizTracer": (
        "import viztracer; t = viztracer.VizTracer(verbose=0); t.start()",
        "t.stop(); t.parse(); events = t.data['traceEvents']\n"
        "print([sum(e['name'].startswith('step (') for e in events)])",
    ),
    "tracemalloc": ("import tracemalloc; tracemalloc.start()", "tracemalloc.stop(); print([300])"),
}
GAME = """
import sys, time, pygame
pygame.display.set_mode((8, 8))
def step(frame): time.sleep(0.2 if frame == 250 else 0)
for frame in range(50): pygame.display.flip()
{}
for frame in range(300):
    step(frame)
    pygame.display.flip()
{}
"""


@pytest.mark.parametrize("name", PROFILERS)
def test_framemeter_and_a_second_profiler_both_measure_correctly(project, name):
    project.write(GAME.format(*PROFILERS[name]))
    assert project.run().stdout == "[300]\n"
    report = project.report()
    assert report["frames"]["count"] == 349
    [hitch] = [hitch for hitch in report["hitches"] if hitch["frame"] == 299]
    assert hitch["causes"][0]["name"] == "time.sleep"


def test_a_run_in_a_read_only_directory_still_reports(project):
    if not Path("/proc/self").exists():
        pytest.skip("needs a directory that not even an administrator can write to")
    game = project.write("import framemeter as fm\nfor _ in range(9): fm.frame()")
    launcher_code = "import os, runpy; os.chdir('/proc'); runpy.run_module('framemeter')"
    result = project.python(
        "-c", launcher_code, "run", game, env={"TMPDIR": str(project.directory)}
    )
    assert "8 frames" in result.stderr
    assert len(list(project.directory.glob("framemeter-*/game.fmeter"))) == 1
