"""Frame work under `framemeter run`, against the same frames unprofiled.

    python benchmarks/games.py [--rounds N] [--frames N] [--uncompiled] [SCRIPT_OR_MODULE ...]

Each game runs with its own frame cap, a fixed seed and a fixed step, so both sides draw the same
frames. Work is the time outside `Clock.tick`, plus the CPU time inside it, where hooks also run.
"""

import argparse
import atexit
import contextlib
import json
import os
import random
import runpy
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import print_heading, print_row, run_python, use_uncompiled_recorder

GAMES = ("pymunk.examples.box2d_pyramid", "pygame.examples.aliens")
WARM_UP_FRAMES = 130
SEED = 1
BUDGET_US = 1e6 / 60
HEAVY_US = 3000


def play_game(game, frames):
    import pygame

    work_ns = []
    real_clock = pygame.time.Clock

    class Clock:
        def __init__(self):
            self.clock = real_clock()
            self.left = time.perf_counter_ns()

        def tick(self, rate=0):
            entered, cpu = time.perf_counter_ns(), time.thread_time_ns()
            self.clock.tick(rate)
            work_ns.append(entered - self.left + time.thread_time_ns() - cpu)
            if len(work_ns) == WARM_UP_FRAMES + frames:
                sys.exit()
            self.left = time.perf_counter_ns()
            return 16

        def get_fps(self):
            return 60.0

    pygame.time.Clock = pygame.Clock = Clock
    pygame.time.get_ticks = lambda: 16 * len(work_ns)
    random.seed(SEED)
    sys.argv = [game]
    # Some games end by themselves, as `aliens` does when its idle player is hit.
    atexit.register(lambda: print(json.dumps(work_ns[WARM_UP_FRAMES:])))
    if game.endswith(".py"):
        os.chdir(Path(game).parent)
        sys.path.insert(0, os.getcwd())
        runpy.run_path(game, run_name="__main__")
    else:
        runpy.run_module(game, run_name="__main__", alter_sys=True)


def measure_game(game, options, env):
    import framemeter as fm

    command = (__file__, "--play", "--frames", options.frames, game)
    plain, profiled, sizes = [], [], []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "game.fmeter")
        run = ("-m", "framemeter", "run", "-o", path)
        for _ in range(options.rounds):
            plain.append(run_python(*command, env=env))
            profiled.append(run_python(*run, *command, env=env))
            capture = fm.load(path)
            playing_ns = capture.main_series.start_ns[0]
            first = next(chunk for chunk in capture.chunks[1] if chunk.start_ns >= playing_ns)
            minutes = (capture.duration_ns - first.start_ns) / 60e9
            sizes.append((path.stat().st_size - first.header.offset) / 1e6 / minutes)

    def get_percentile_us(runs, percentile):
        each = [statistics.quantiles(run, n=100)[percentile - 1] for run in runs]
        return statistics.median(each) / 1000

    base_us = get_percentile_us(plain, 50)
    added_us = get_percentile_us(profiled, 50) - base_us
    heavy = base_us >= HEAVY_US
    print_heading(game if not game.endswith(".py") else "/".join(Path(game).parts[-3:]))
    print_row("median work, unprofiled", base_us / 1000, unit="ms")
    print_row("median work, profiled / unprofiled", 1 + added_us / base_us, 1.03 if heavy else None)
    p99 = get_percentile_us(profiled, 99) / get_percentile_us(plain, 99)
    print_row("p99 work, profiled / unprofiled", p99, 1.05 if heavy else None)
    print_row(
        "added, of a 60 FPS budget",
        100 * added_us / BUDGET_US,
        None if heavy else 0.3,
        "%",
    )
    print_row("capture size, after start-up", statistics.median(sizes), 5, "MB/min")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--uncompiled", action="store_true")
    parser.add_argument("--play", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.play:
        play_game(options.games[0], options.frames)
        sys.exit()
    with use_uncompiled_recorder() if options.uncompiled else contextlib.nullcontext() as env:
        for game in options.games:
            measure_game(os.path.abspath(game) if game.endswith(".py") else game, options, env)
