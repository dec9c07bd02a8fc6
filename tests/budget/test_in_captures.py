"""How programs that use framemeter.budget appear in a `framemeter run` capture."""

import re

import pytest
from support import ROOT

import framemeter as fm
from framemeter.reporters.simulation import SIMULATION_LABELS

PRELUDE = """
import asyncio, threading, time
import framemeter as fm
from framemeter.budget import AsyncFixedStep, FixedStep, Scheduler, SimStats

def busy_wait(ms):
    end = time.perf_counter() + ms / 1000
    while time.perf_counter() < end:
        pass

def rebuild_paths():
    time.sleep(0.3)

def update(step):
    with loop.stats.physics():
        busy_wait(1)
    if loop.updates == 15:
        rebuild_paths()

def draw(step):
    pass

loop = FixedStep(rate=40)
"""
PYGAME = "import pygame\npygame.display.set_mode((64, 64))\n"
LOOPS = {
    "no engine": "loop.run(update, draw)",
    "custom sleep": """
loop = FixedStep(40, sleep=lambda seconds: time.sleep(seconds))
loop.run(update, draw)""",
    "asyncio": "loop = AsyncFixedStep(rate=40)\nasyncio.run(loop.run(update, draw))",
    "manual frame marks": "while True:\n    loop.tick(update, draw)\n    fm.frame()",
    "a present in draw": PYGAME + "loop.run(update, lambda step: pygame.display.flip())",
    "a present after the tick": PYGAME
    + "while True:\n    loop.tick(update, draw)\n    pygame.display.flip()",
    "an engine with no window": "import pygame\nloop.run(update, draw)",
    "after another loop": "FixedStep(rate=40).tick(draw)\nloop.run(update, draw)",
    "beside a slower loop": """
async def main():
    await asyncio.gather(AsyncFixedStep(rate=10).run(draw), loop.run(update, draw))
loop = AsyncFixedStep(rate=40)
asyncio.run(main())""",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_ticks_are_frames_and_the_wait_is_not_work(project, loop):
    project.write(PRELUDE + LOOPS[loop])
    text = project.run("--frames", 30, "game.py").stderr
    report = project.report()
    frames, series = report["frames"], report["series"]
    assert (frames["count"], report["budget_ms"]) == (30, 25)
    assert frames["frame_ms"]["p50"] == pytest.approx(25, rel=0.3)
    assert 1 <= frames["work_ms"]["p50"] < 12
    assert series["draw"]["count"] == pytest.approx(30, abs=3)
    assert series["update"]["count"] >= series["draw"]["count"] + 10
    cause = report["hitches"][0]["causes"][0]
    assert (cause["name"], cause["line"]) == ("time.sleep", project.find_line("sleep(0.3)"))

    simulation = report["simulation"]
    assert simulation.keys() == SIMULATION_LABELS.keys()
    assert simulation["max_time_dilation"] >= 12 and simulation["overruns"] >= 1
    assert simulation["physics_fps"] > simulation["sim_fps"] and simulation["physics_ms"] >= 1
    assert "Sim FPS" in text and "simulation." not in text


def test_custom_loop_gets_frames_from_sim_stats(project):
    project.write(
        PRELUDE
        + """
stats = SimStats(target_ms=30)
while True:
    with stats.sleeping():
        threading.Event().wait(0.03)
    stats.end_frame()"""
    )
    project.run("--frames", 10, "game.py")
    report = project.report()
    assert (report["frames"]["count"], report["budget_ms"]) == (10, 30)
    assert report["frames"]["wait_ms"]["p50"] >= 29
    assert report["simulation"]["physics_fps"] is None


def test_simulation_thread_does_not_end_the_render_threads_frames(project):
    project.write(
        PRELUDE
        + PYGAME
        + """
pygame.display.flip()
threading.Thread(target=FixedStep(rate=20).run, args=[draw], daemon=True).start()
clock = pygame.time.Clock()
while True:
    clock.tick(100)
    pygame.display.flip()"""
    )
    project.run("--frames", 50, "game.py")
    report = project.report()
    assert report["budget_ms"] == 10
    assert report["series"]["update"]["budget_ms"] == 50
    assert len(set(fm.load(project.capture).main_series.thread.tolist())) == 1


def test_steps_are_named_zones_and_oversized_steps_are_reported(project):
    project.write(
        PRELUDE
        + """
def stream_terrain():
    for _ in range(3):
        yield busy_wait(0.2)

scheduler = Scheduler(box_ms=40)
scheduler.submit(stream_terrain)
while True:
    loop.tick(draw)
    if loop.updates == 10:
        scheduler.submit(lambda: time.sleep(0.7), name="boss level")
    scheduler.run()"""
    )
    text = project.run("--frames", 20, "game.py").stderr
    report = project.report()
    tasks = {zone["name"]: zone["calls"] for zone in report["zones"] if zone["category"] == "task"}
    assert tasks == {"stream_terrain": 4, "boss level": 1}
    assert "boss level" in report["hitches"][0]["causes"][0]["path"]
    assert "1 × a step of task 'boss level' was too big for any frame" in text
    assert report["simulation"]["dropped_ms"] >= 200


def test_documented_example_runs(project):
    page = (ROOT / "docs" / "budget.md").read_text("utf-8")
    project.write(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    assert project.run().stdout.startswith("level 2 SimFigures(")
    assert project.report()["series"]["update"]["count"] >= 60


def test_no_thread_or_monitoring_tool_starts_without_a_recording(project):
    project.write(
        PRELUDE
        + """
import sys
from framemeter.budget import idle_gc
idle_gc.enable()
Scheduler().run()
loop.tick(update, draw)
print(len(sys._current_frames()), sys.monitoring.get_tool(4))"""
    )
    assert project.python("game.py").stdout == "1 None\n"
