"""Compares each part of framemeter.budget with a naive baseline.

python benchmarks/budget.py [pacing] [loading] [gc]
"""

import gc
import json
import logging
import random
import sys
import time
import zlib
from collections import deque

from measuring import print_heading, print_row, run_python

from framemeter.budget import FixedStep, Scheduler, idle_gc

RATE = 60
STEP = 1 / RATE
PACED_FRAMES = 600
ASSETS = 500
GAME_WORK_SECONDS = 0.006
LIVE_OBJECTS = 1_000_000
GC_FRAMES = 600


def spin_for(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def measure_pacing(variant):
    import pygame

    loop, clock, times = FixedStep(RATE), pygame.time.Clock(), []
    cpu = time.process_time()
    for _ in range(PACED_FRAMES + 1):
        loop.tick(lambda step: None) if variant == "framemeter" else clock.tick(RATE)
        times.append(time.perf_counter())
    errors = sorted(abs(times[i + 1] - times[i] - STEP) for i in range(PACED_FRAMES))
    seconds = times[-1] - times[0]
    return {
        "drift": abs(seconds / PACED_FRAMES / STEP - 1),
        "p99_ms": 1000 * errors[int(0.99 * PACED_FRAMES)],
        "cpu": (time.process_time() - cpu) / seconds,
    }


def benchmark_pacing():
    print_heading(f"Pacing at {RATE} Hz")
    measured, plain = (
        run_python(__file__, "--child", "pace", variant) for variant in ("framemeter", "plain")
    )
    print_row("mean period's error", 100 * measured["drift"], 0.05, "%")
    print_row("  pygame.time.Clock.tick's", 100 * plain["drift"], unit="%")
    label = f"p99 error, {measured['p99_ms']:.3f} ms, over Clock.tick's {plain['p99_ms']:.3f} ms"
    print_row(label, measured["p99_ms"] / plain["p99_ms"], 0.5, "×")
    print_row("of a core, while idle", 100 * measured["cpu"], 5, "%")


def measure_loading(variant):
    """Inflates assets during play. Most are small, and the largest take most of the spare time."""
    rng = random.Random(1)
    data = bytes(rng.choices(range(24), k=1 << 20))
    packed = zlib.compress(data, 1)
    bytes_per_ms = len(data) / min(time_call(zlib.decompress, packed) for _ in range(5)) / 1000
    kinds = {"sprite": (0.1, 0.8), "sound": (1, 3), "texture": (4, 8)}
    assets = deque()
    for kind in rng.choices(list(kinds), (70, 20, 10), k=ASSETS):
        size = int(rng.uniform(*kinds[kind]) * bytes_per_ms)
        assets.append((kind, zlib.compress((data * (size // len(data) + 1))[:size], 1)))

    logging.disable()
    scheduler = Scheduler()
    while variant != "plain" and assets:
        kind, blob = assets.popleft()
        if variant == "sized":
            scheduler.submit(decompress_asset, blob)
        else:
            scheduler.submit(
                lambda blob=blob: decompress_asset(blob), name=kind if variant == "named" else None
            )
    loop = FixedStep(RATE, fixed=False)
    start = time.perf_counter()
    overrun_count = 0
    while assets or scheduler.pending:
        loop.tick(lambda step: None)
        frame_start = time.perf_counter()
        spin_for(GAME_WORK_SECONDS)
        # Both variants get the same time slice: the rest of the frame, less 3%.
        time_slice_seconds = frame_start + 0.97 * STEP - time.perf_counter()
        if variant == "plain":
            end = time.perf_counter() + time_slice_seconds
            while assets and time.perf_counter() < end:
                decompress_asset(assets.popleft()[1])
        else:
            scheduler.run(1000 * max(time_slice_seconds, 0))
        overrun_count += time.perf_counter() - frame_start > STEP
    return {"over": overrun_count, "frames": loop.updates, "seconds": time.perf_counter() - start}


def decompress_asset(blob):
    zlib.decompress(blob)


def time_call(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def benchmark_loading():
    print_heading(f"Loading {ASSETS} assets during play, beside running tasks until the time is up")
    plain = run_python(__file__, "--child", "load", "plain")
    print_row(f"the plain variant's frames over budget, of {plain['frames']}", plain["over"])
    variants = {"sized": "submit(load, data)", "named": "a name for each kind", "bare": "no hint"}
    for variant, hint in variants.items():
        measured = run_python(__file__, "--child", "load", variant)
        over = measured["over"] / max(plain["over"], 1)
        print_row(f"with {hint}: frames over budget ({measured['over']})", over, 0.1, "×")
        print_row(
            f"with {hint}: time until done", measured["seconds"] / plain["seconds"], 1.25, "×"
        )


class Node:
    def __init__(self, other=None):
        self.other = other


def measure_gc(variant, work_ms, lifetime):
    """Allocates reference cycles in each frame: half die at once, half after `lifetime` frames."""
    import resource

    def on_collection(phase, info):
        nonlocal started, worst
        if phase == "start":
            started = time.perf_counter()
        else:
            # For a collection that starts in the wait, only the overrun counts as work.
            worst = max(worst, time.perf_counter() - (started if in_work else max(started, due)))

    def create_cycles():
        nodes = [Node(Node()) for _ in range(500)]
        for node in nodes:
            node.other.other = node
        return nodes

    world = [Node() for _ in range(LIVE_OBJECTS)]
    particles = deque(maxlen=int(lifetime))
    loop = FixedStep(RATE, fixed=False)
    if variant == "framemeter":
        idle_gc.enable()
    loop.tick(lambda step: None)
    started = due = worst = worst_lateness = 0.0
    in_work = False
    gc.callbacks.append(on_collection)
    for _ in range(GC_FRAMES):
        start, in_work = time.perf_counter(), True
        create_cycles()
        particles.append(create_cycles())
        spin_for(start + float(work_ms) / 1000 - time.perf_counter())
        in_work, due = False, start + STEP
        loop.tick(lambda step: None)
        worst_lateness = max(worst_lateness, time.perf_counter() - start)
    return {
        "worst_ms": 1000 * worst,
        "frame_ms": 1000 * worst_lateness,
        "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        "live": len(world),
    }


def benchmark_gc():
    print_heading(
        f"Garbage collection with {LIVE_OBJECTS:,} live objects, beside the interpreter's own"
    )
    scenes = {"1 s lifetimes": (6, 60), "no spare time": (17, 60), "5 s lifetimes": (6, 300)}
    for scene_name, scene in scenes.items():
        measured, plain = (
            run_python(__file__, "--child", "collect", variant, *scene)
            for variant in ("framemeter", "plain")
        )
        label = (
            f"{scene_name}: worst pause, {measured['worst_ms']:.1f} / {plain['worst_ms']:.1f} ms"
        )
        print_row(label, measured["worst_ms"] / plain["worst_ms"], 0.1, "×")
        label = (
            f"{scene_name}: longest frame, {measured['frame_ms']:.1f} / {plain['frame_ms']:.1f} ms"
        )
        print_row(label, measured["frame_ms"] / plain["frame_ms"], unit="×")
        print_row(f"{scene_name}: peak memory", measured["memory"] / plain["memory"], 1.2, "×")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child = {"pace": measure_pacing, "load": measure_loading, "collect": measure_gc}[
            sys.argv[2]
        ]
        print(json.dumps(child(*sys.argv[3:])))
    else:
        parts = {"pacing": benchmark_pacing, "loading": benchmark_loading, "gc": benchmark_gc}
        for name in sys.argv[1:] or parts:
            parts[name]()
