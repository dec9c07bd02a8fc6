"""The cost that each finding states, against what its fix really saves.

    python benchmarks/findings.py [--rounds N] [ENGINE_OR_SCENE ...]
    python benchmarks/findings.py --gathering [--frames N] SCRIPT_OR_MODULE ...

The programs are the tests'. What a fix saves is the difference in mean frame time between the
faulty scene and its fixed version, both unprofiled. Scenes that need a display are left out if
there is none: use xvfb-run.

--gathering measures the detectors' overhead: how much longer the frames of a sampling window took
than the frames around them. That is too small to measure by comparing two runs.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import HEADLESS, print_heading, print_row

import framemeter as fm
from framemeter.summary import Summary

PROGRAMS = Path(__file__).parent.parent / "tests" / "findings" / "programs"
FRAMES = 130
LONG_RUNS = {"automatic-pauses": 1500}
SETTLED_FRAMES = 130
MAX_ERROR_PERCENT = 30
SCENES = {
    "pygame": """load-in-loop load-for-each-shot font-in-loop system-font unconverted-surface
        unconverted-sprites repeated-transform many-tiny-transforms repeated-text
        surface-per-frame filled-surface copy-per-frame per-pixel-loop mask-rebuilt
        print-in-loop gc-pauses automatic-pauses growing-cost many-presents""",
    "pyglet": "load-in-loop repeated-text",
    "arcade": "load-in-loop repeated-text",
    "ursina": "repeated-text unbatched-draws",
    "panda3d": "load-in-loop per-pixel-loop unbatched-draws",
    "raylib": "load-in-loop font-in-loop per-pixel-loop",
    "pyxel": "per-pixel-loop",
}


def compare_scene(engine, scene, rounds, directory):
    env = os.environ | HEADLESS
    if engine != "pygame" or scene == "many-presents":
        if "DISPLAY" not in env:
            return
        env["SDL_VIDEODRIVER"] = "x11"
    if engine == "arcade":
        paths = (str(Path(sys.prefix, "separate", "arcade")), env.get("PYTHONPATH"))
        env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    program = [PROGRAMS / f"on_{engine}.py", str(LONG_RUNS.get(scene, FRAMES)), scene]

    def measure_work_ms(*command):
        # What a print costs through a pipe depends on how often its reader has to be woken.
        with open(Path(directory, "output.txt"), "w") as output:
            streams = {"stdout": output, "stderr": output}
            subprocess.run(
                [sys.executable, *command], cwd=directory, env=env, check=True, **streams
            )
        return json.loads(Path(directory, "work.json").read_text())

    means, pauses = [], []
    for _ in range(rounds):
        faulty, fixed = measure_work_ms(*program), measure_work_ms(*program, "--fixed")
        measure_work_ms("-m", "framemeter", "run", "-o", "out.fmeter", *program)
        findings = Summary(fm.load(Path(directory, "out.fmeter"))).findings
        stated_ms = sum(finding.ms_per_frame or 0 for finding in findings if finding.file)
        means.append((stated_ms, faulty["mean"] - fixed["mean"]))
        pauses += [(f.pause_ms, faulty["max"] - fixed["max"]) for f in findings if f.pause_ms]
    print_error_row(f"{engine} {scene}", means)
    if pauses:
        print_error_row(f"{engine} {scene}, a pause", pauses)


def print_error_row(name, stated_and_saved):
    stated_ms, saved_ms = map(statistics.median, zip(*stated_and_saved, strict=True))
    label = f"{name}: {stated_ms:.2f} ms, saves {saved_ms:.2f}"
    print_row(label, 100 * abs(stated_ms / saved_ms - 1), MAX_ERROR_PERCENT, "% off")


def measure_detector_overhead(game, frame_count, directory):
    path = Path(directory, "game.fmeter")
    is_script = game.endswith(".py")
    program = [os.path.abspath(game)] if is_script else ["-m", game]
    subprocess.run(
        [
            sys.executable,
            "-m",
            "framemeter",
            "run",
            "-o",
            path,
            f"--frames={frame_count}",
            *program,
        ],
        cwd=Path(game).parent if is_script else directory,
        env=os.environ | HEADLESS,
        capture_output=True,
        check=True,
    )
    frames = fm.load(path).main_series
    touched = frames.overhead_ns > 0
    touched[1:] |= touched[:-1].copy()  # call sites switch themselves off in the next frame
    plain = np.flatnonzero(~touched)
    busy_ns = frames.work_ns + frames.overhead_ns  # work excludes the overhead being measured
    usual_ns = float(np.median(busy_ns))
    added_ns = np.zeros(len(frames))
    for index in np.flatnonzero(touched):
        near = plain[np.argsort(abs(plain - index))[:8]]
        added_ns[index] = busy_ns[index] - np.median(busy_ns[near])
    later_ns = added_ns[SETTLED_FRAMES:]
    print_heading(
        f"{'/'.join(Path(game).parts[-3:])}: {len(frames)} frames of {usual_ns / 1e6:.1f} ms"
    )
    print_row("most added to one frame", added_ns.max() / 1e6, unit="ms")
    print_row(
        f"added in all to the first {SETTLED_FRAMES} frames",
        added_ns[:SETTLED_FRAMES].sum() / 1e6,
        unit="ms",
    )
    print_row("after those, added a frame", later_ns.mean() / 1e3, unit="us")
    print_row("after those, added to the work", 100 * later_ns.mean() / usual_ns, 0.2, "%")
    noticeable = later_ns > max(0.05 * usual_ns, 100e3)
    print_row("after those, frames that grew by 5% and 0.1 ms", 100 * noticeable.mean(), 1, "%")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "only", nargs="*", help="such as pygame, font-in-loop or pyglet:load-in-loop"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--gathering", action="store_true")
    parser.add_argument("--frames", type=int, default=1500)
    options = parser.parse_args()
    if options.gathering:
        with tempfile.TemporaryDirectory() as directory:
            for game in options.only:
                measure_detector_overhead(game, options.frames, directory)
        sys.exit()
    print_heading("A finding's stated cost, against what its fix saves")
    with tempfile.TemporaryDirectory() as directory:
        for engine, scenes in SCENES.items():
            for scene in scenes.split():
                if not options.only or {engine, scene, f"{engine}:{scene}"} & set(options.only):
                    compare_scene(engine, scene, options.rounds, directory)
