"""Exports beside VizTracer, `fm.load`, and what metering costs a running game.

Usage: python benchmarks/export.py [chrome] [formats] [metering]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import print_heading, print_row, run_python

ZONES = 1_000_000
REPEATS = 3

CALLS = """
import sys, time
def move(): pass
def update():
    for _ in range(999): move()
def play(zones, frame):
    for _ in range(zones // 1000):
        update()
        frame()
"""
RECORD = f"""{CALLS}
import framemeter as fm
with fm.record(sys.argv[1], all_calls=True):
    play(int(sys.argv[2]), fm.frame)
    print(fm.snapshot().dropped_events)
"""
VIZTRACER = f"""{CALLS}
from viztracer import VizTracer
tracer = VizTracer({ZONES + 10}, verbose=0, file_info=False, dump_raw=sys.argv[1] == "raw")
tracer.start()
play({ZONES}, int)
tracer.stop()
start = time.perf_counter()
tracer.save("viztracer.json")
print(time.perf_counter() - start)
"""
PEAK_MB = """
import json, resource, sys, time
def peak_mb():
    usage = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return usage / (1e6 if sys.platform == "darwin" else 1e3)
"""
EXPORT = f"""{PEAK_MB}
from framemeter.cli.export import command
start = time.perf_counter()
command(sys.argv[1:], standalone_mode=False)
print(json.dumps([time.perf_counter() - start, peak_mb()]))
"""
LOAD = f"""{PEAK_MB}
import framemeter as fm
start = time.perf_counter()
fm.load(sys.argv[1]).zones()
print(json.dumps([time.perf_counter() - start, peak_mb()]))
"""
GAME = f"""{PEAK_MB}
import framemeter as fm
mode, zones, paced, frames = sys.argv[1], *map(int, sys.argv[2:])
zone, work_ms, peaks = fm.zone("Render.Sprite"), [], []
fm.start("game.fmeter")
for number in range(frames):
    start = time.perf_counter()
    if mode != "off" and (number == 10 or (mode == "frame" and number and number % 10 == 0)):
        fm.meter(mode)
    with fm.zone("Game.Frame"):
        for _ in range(zones):
            with zone:
                pass
        sum([i * i for i in range(40_000)])
    fm.frame()
    work_ms.append((time.perf_counter() - start) * 1e3)
    peaks.append(peak_mb())
    if paced:
        time.sleep(max(0, start + 1 / 60 - time.perf_counter()))
start = time.perf_counter()
fm.meter("off")
print(json.dumps([work_ms[10:], (time.perf_counter() - start) * 1e3, peaks]))
"""


def record_capture(directory, zones):
    if dropped := run_python("-c", RECORD, f"{zones}.fmeter", zones, cwd=directory):
        sys.exit(f"{dropped} events were dropped: the machine is too busy to measure")
    return f"{zones}.fmeter"


def benchmark_chrome(directory):
    print_heading(f"Chrome export of {ZONES:,} zones, best of {REPEATS}")
    command = [
        "-m",
        "framemeter",
        "export",
        record_capture(directory, ZONES),
        "--format=chrome",
        "-oa.json",
    ]
    seconds = {"framemeter": [], "default": [], "raw": []}
    for _ in range(REPEATS):
        for old in directory.glob("*.json"):
            old.unlink()
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], cwd=directory, check=True)
        seconds["framemeter"].append(time.perf_counter() - start)
        for variant in ("default", "raw"):
            (directory / "viztracer.json").unlink(missing_ok=True)
            seconds[variant].append(run_python("-c", VIZTRACER, variant, cwd=directory))
    exported, default, raw = map(min, seconds.values())
    print_row("framemeter export, the whole process", exported, unit="s")
    print_row("VizTracer.save alone", default, unit="s")
    print_row("VizTracer.save alone, with dump_raw", raw, unit="s")
    print_row("times as fast as VizTracer.save", default / exported, 2, is_minimum=True)
    print_row("times as fast as with dump_raw", raw / exported)


def benchmark_formats(directory):
    for zones in (ZONES // 2, ZONES * 5):
        print_heading(f"{zones:,} zones")
        capture = record_capture(directory, zones)
        for name in ("chrome", "speedscope", "csv", "meterevents"):
            seconds, peak_mb = run_python(
                "-c", EXPORT, capture, f"--format={name}", "-oa", cwd=directory
            )
            (directory / "a").unlink()
            print_row(f"{name}, at a peak of {peak_mb:.0f} MB", seconds, unit="s")
        seconds, peak_mb = run_python("-c", LOAD, capture, cwd=directory)
        print_row(f"fm.load(...).zones(), at a peak of {peak_mb:.0f} MB", seconds, unit="s")


def benchmark_metering(directory):
    for zones, paced in ((200, True), (2000, True), (200, False)):
        print_heading(
            f"Metering {zones:,} zones a frame, {'at 60 FPS' if paced else 'with no limiter'}"
        )
        for mode in ("off", "on", "longest", "frame"):
            frames = 190 if paced else 610
            work_ms, off_ms, _ = run_python(
                "-c", GAME, mode, zones, int(paced), frames, cwd=directory
            )
            print_row(f"{mode}: mean work", statistics.mean(work_ms), unit="ms")
            print_row(f"{mode}: longest work", max(work_ms), 1000 / 60, unit="ms")
            if mode != "off":
                print_row(f'{mode}: fm.meter("off")', off_ms, 1000 / 60, unit="ms")
    print_heading("Metering a flood that the writer cannot keep up with")
    _, off_ms, peaks = run_python("-c", GAME, "on", 20_000, 0, 1000, cwd=directory)
    for frame in (9, 249, 999):
        print_row(f"peak memory after {frame + 1} frames", peaks[frame], unit="MB")
    print_row('fm.meter("off")', off_ms, unit="ms")


if __name__ == "__main__":
    parts = {
        part.__name__.removeprefix("benchmark_"): part
        for part in (benchmark_chrome, benchmark_formats, benchmark_metering)
    }
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as temporary:
            parts[name](Path(temporary))
