"""Kills a recording program at random times. FRAMEMETER_STRESS=full does so 200 times."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support import Project

import framemeter as fm
from framemeter.summary import Summary

KILL_COUNT = 200 if os.environ.get("FRAMEMETER_STRESS") == "full" else 8
# A flight recording with the minimum size is rewritten often, so some kills interrupt a rewrite.
GAME = """
    import random, sys, time
    import framemeter as fm
    fm.start("out.fmeter", auto=True, max_mb=0.25 if sys.argv[1] == "flight" else None)
    fm.frame()
    print(flush=True)
    for frame in range(10**9):
        with fm.zone("step"):
            fm.gauge("frame", frame)
            for n in range(30): fm.gauge(str(n), random.random())
            time.sleep(0.001)
        fm.frame()
        print(frame, time.time(), flush=True)
"""


def kill_at_random_time(project, seed):
    is_flight = seed % 2
    project.write(GAME)
    with project.spawn("game.py", "flight" if is_flight else "all") as game:
        game.stdout.readline()
        with ThreadPoolExecutor() as reader:
            output = reader.submit(game.stdout.read)
            time.sleep(random.Random(seed).uniform(0, 2.5))
            game.kill()
        assert game.stderr.read() == ""
    frame_end_times = [float(line.split()[1]) for line in output.result().splitlines()[:-1]]
    summary = Summary(fm.load(project.capture))
    frames, calls = summary.frames, {zone.site.name: zone.calls for zone in summary.zones}
    assert summary.get_warnings()[0].startswith("Partial capture")
    assert not summary.capture.damage
    saved_count = int(frames.number[-1]) + 1 if len(frames) else 0
    assert saved_count >= sum(end_time < frame_end_times[-1] - 1 for end_time in frame_end_times)
    if saved_count:
        assert np.array_equal(
            frames.counters["frame"], np.arange(saved_count - len(frames), saved_count)
        )
    if not is_flight:
        assert len(frames) == saved_count <= calls.get("step", 0) + 1 <= len(frame_end_times) + 4


def test_a_kill_loses_at_most_a_second_and_nothing_else(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda seed: kill_at_random_time(Project(tmp_path / str(seed)), seed),
                range(KILL_COUNT),
            )
        )
