"""Frame work under other profilers, each with its default settings, beside framemeter.

    python benchmarks/peers.py [--rounds N] [--frames N] [SCRIPT_OR_MODULE ...]

The games are played as in games.py. It needs the `peers` dependency group.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import games
from measuring import HEADLESS, print_heading, print_row


def build_commands(output):
    """Returns each profiler's command prefix, writing to `output`."""
    python = sys.executable
    py_spy = shutil.which("py-spy", path=Path(python).parent)
    return {
        "unprofiled": [python],
        "framemeter": [python, "-m", "framemeter", "run", "-o", output],
        "py-spy": [py_spy, "record", "--format=speedscope", "-o", output, "--", python],
        "cProfile": [python, "-m", "cProfile", "-o", output],
        "pyinstrument": [python, "-m", "pyinstrument", "-r", "pyisession", "-o", output],
        "VizTracer": [python, "-m", "viztracer", "--quiet", "-o", f"{output}.json", "--"],
    }


def measure_work_ns(command, game, frames):
    play = [games.__file__, "--play", "--frames", str(frames), game]
    done = subprocess.run(command + play, env=os.environ | HEADLESS, capture_output=True, text=True)
    lines = [line for line in done.stdout.splitlines() if line.startswith("[")]
    return json.loads(lines[-1]) if lines else sys.exit(done.stderr)


def measure_game(game, options):
    medians = {name: [] for name in build_commands("")}
    for _ in range(options.rounds):
        for name, runs in medians.items():
            with tempfile.TemporaryDirectory() as directory:
                command = build_commands(os.path.join(directory, "profile"))[name]
                runs.append(statistics.median(measure_work_ns(command, game, options.frames)))
    print_heading(game)
    plain_ns = statistics.median(medians.pop("unprofiled"))
    print_row("median work, unprofiled", plain_ns / 1e6, unit="ms")
    for name, runs in medians.items():
        print_row(f"{name} / unprofiled", statistics.median(runs) / plain_ns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("games", nargs="*", default=games.GAMES[:1])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--frames", type=int, default=200)
    options = parser.parse_args()
    for game in options.games:
        measure_game(os.path.abspath(game) if game.endswith(".py") else game, options)
