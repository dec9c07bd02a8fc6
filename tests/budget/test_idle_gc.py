"""Idle-time collection, on both of CPython's collectors and in unedited games."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import skip_missing_dependency

from framemeter.budget import gc_policy

# The incremental collector has no third threshold.
PRINT_COLLECTOR_KIND = """import gc, sys
print(sys._is_gil_enabled() and ("generational" if gc.get_threshold()[2] else "incremental"))"""
AMPLE_IDLE_SECONDS = 60


@pytest.fixture(scope="module", params=["incremental", "generational"])
def run_scenario(request):
    names = ("python3.15", "python3.14", "python3.13")
    other_pythons = (shutil.which(name, path=path) for name in names for path in os.get_exec_path())
    for python in filter(None, (sys.executable, *other_pythons)):
        kind = subprocess.run(
            [python, "-c", PRINT_COLLECTOR_KIND], capture_output=True, text=True
        ).stdout
        if kind.strip() == request.param:
            break
    else:
        skip_missing_dependency(f"a Python with the {request.param} collector")

    def run_scenario(scenario, idle_seconds):
        program = Path(__file__).parent / "programs" / "garbage.py"
        command = [python, program, gc_policy.__file__, scenario, str(idle_seconds)]
        results = json.loads(subprocess.check_output(command))
        assert results["frozen"] > 200_000 and results["restored"]
        return results

    return run_scenario


def test_idle_time_prevents_collections_during_work(run_scenario):
    results = run_scenario("play", AMPLE_IDLE_SECONDS)
    assert (results["in work"], results["forced"]) == (0, 0)
    assert results["between"] >= 100 and results["peak"] < 1.2


def test_without_idle_time_memory_is_bounded_and_frozen_objects_are_skipped(run_scenario):
    results = run_scenario("play", 0)
    assert (results["in work"], results["full"]) == (0, 0)
    assert results["forced"] == results["between"] and results["peak"] < 1.2


def test_frozen_level_is_freed_after_the_next_load(run_scenario):
    results = run_scenario("levels", 0)
    assert results["first level freed"] and results["peak"] < 2.2
    assert results["between"] == results["full"] == 4


def test_manual_young_collections_are_not_treated_as_loads(run_scenario):
    results = run_scenario("manual collections", 0)
    assert results["full"] == 0 and results["between"] <= 3 and results["peak"] < 1.2


def test_interpreter_still_collects_without_frames(run_scenario):
    assert run_scenario("no frames", 0)["peak"] < 2  # 6 with no collections


GAME_SETUP = """
import gc, pygame

class Node:
    def __init__(self):
        self.itself = self

def on_collection(phase, info):
    global in_work
    in_work += working and phase == "start"

def update(step=None):
    global working
    working = True
    [Node() for _ in range(3000)]
    working = False

in_work, working = 0, False
world = [Node() for _ in range(100_000)]
pygame.display.set_mode((64, 64))
gc.callbacks.append(on_collection)
"""
MAIN_LOOP = """
clock = pygame.time.Clock()
for frame in range(20):
    pygame.display.flip()
    clock.tick(30)
    update()
print(in_work, gc.get_freeze_count() > 100_000)
"""
ENABLE = "from framemeter.budget import FixedStep, idle_gc\nidle_gc.enable()\n"


def test_baseline_game_collects_during_work(project):
    project.write(GAME_SETUP + MAIN_LOOP)
    in_work, frozen = project.python("game.py").stdout.split()
    assert int(in_work) >= 10 and frozen == "False"


def test_idle_gc_option_moves_collections_into_the_wait(project):
    project.write(
        GAME_SETUP + MAIN_LOOP.replace("clock.tick(30)", "pass")
    )  # so that there is no other wait
    result = project.run("--idle-gc", "--budget", 500, "game.py")
    assert result.stdout == "0 True\n" and "Idle-time GC: " in result.stderr
    report = project.report()
    zones = {zone["name"]: zone for zone in report["zones"]}
    idle = zones["idle-time garbage collection"]
    assert idle["kind"] == "wait" and idle["calls"] >= 5
    assert idle["self_ms"] == idle["total_ms"]
    assert not [cost for cost in report["typical"] if cost["name"] == idle["name"]]
    assert 0 < report["frames"]["wait_ms"]["p50"] < report["counters"]["idle_gc.spare_ms"]["max"]


@pytest.mark.parametrize(
    "program",
    [
        ENABLE + MAIN_LOOP,
        ENABLE + "import framemeter as fm\nfm.start(save=False)\n" + MAIN_LOOP,
        ENABLE + "import framemeter as fm\nfm.start(save=False)\nfm.stop()\n" + MAIN_LOOP,
        "from framemeter.budget import FixedStep\nloop = FixedStep(30)\n"
        + ENABLE
        + MAIN_LOOP.replace("clock.tick(30)\n    update()", "loop.tick(update)"),
    ],
    ids=["an engine's loop", "in a later recording", "after a recording", "a FixedStep"],
)
def test_enable_works_with_any_loop(project, program):
    project.write(GAME_SETUP + program + "idle_gc.disable()\nprint(gc.get_freeze_count())")
    assert project.python("game.py").stdout == "0 True\n0\n"
    assert not list(project.directory.glob("*.fmeter"))


def test_respects_gc_disable(project):
    project.write(GAME_SETUP + "gc.disable()\n" + MAIN_LOOP + "print(gc.isenabled())")
    assert project.run("--idle-gc", "game.py").stdout == "0 False\nFalse\n"


def test_idle_gc_option_shadows_no_user_module(project):
    names = ("logging", "numbers", "string", "threading", "traceback", "heapq")
    for name in names:
        project.write(f"print({name!r})", f"src/{name}.py")
    project.write(f"import {', '.join(names)}", "src/game.py")
    assert project.run("--idle-gc", "src/game.py").stdout == project.run("src/game.py").stdout != ""


def test_loaded_frees_the_previous_level_immediately(project):
    project.write(
        GAME_SETUP
        + ENABLE
        + """
import weakref
idle_gc.loaded()
first, world = weakref.ref(world[0]), None
gc.collect()
print(first() is None)
idle_gc.loaded()
print(first() is None)"""
    )
    assert project.python("game.py").stdout.split() == ["False", "True"]
