"""Records runs of a game for compare.py: unchanged, and with one function slowed."""

import ast
import importlib.util
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from measuring import HEADLESS

import framemeter as fm
from framemeter.analysis.statistics import compute_off_cpu_ns

SLOWDOWN = 0.1
PROBE_FRAMES = 40
# A fixed amount of work, not of time, so that machine noise affects it as it does real code.
SPIN = "_left = {}\nwhile _left: _left -= 1"


def copy_game(game, directory):
    """Copies a module's package or DIRECTORY::SCRIPT. Returns its directory and arguments."""
    if "::" in game:
        source, script = game.split("::")
        shutil.copytree(source, directory / "game", ignore=shutil.ignore_patterns(".git"))
        return (directory / "game" / script).parent, [Path(script).name]
    origin = Path(importlib.util.find_spec(game).origin)
    shutil.copytree(origin.parent, directory / "game")
    return directory, ["-m", "game" if origin.stem == "__init__" else f"game.{origin.stem}"]


def record_game(game, path, frames, plant=None, options=()):
    """Records `game` from a fresh copy, with the delay that `plant` describes, if any."""
    with tempfile.TemporaryDirectory() as directory:
        cwd, program = copy_game(game, Path(directory))
        if plant:
            root = cwd if "::" in game else cwd / "game"
            insert_delay(root / plant["file"], plant["line"], plant["iterations"])
        run = ["-m", "framemeter", "run", "-o", path, "--frames", frames, *options, *program]
        subprocess.run(
            [sys.executable, *map(str, run)],
            cwd=cwd,
            env=os.environ | HEADLESS,
            capture_output=True,
            check=True,
        )


def insert_delay(path, line, iteration_count):
    """Adds a busy loop to the function at `line`. Unparsing also changes the file's line
    numbers.
    """
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            if line == min(each.lineno for each in (node, *node.decorator_list)):
                node.body[:0] = ast.parse(SPIN.format(iteration_count)).body
                path.write_text(ast.unparse(tree), "utf-8")
                return
    raise LookupError(f"no function begins at {path}:{line}")


def list_candidate_functions(game, directory):
    """The game's own functions that run in every frame, however tiny, and their calls a frame."""
    path = directory / "probe.fmeter"
    if not path.exists():
        record_game(game, path, PROBE_FRAMES, options=["--all-calls"])
    capture = fm.load(path)
    frames = capture.main_series
    calls = np.zeros((PROBE_FRAMES // 2, len(capture.sites)))
    for counts, start_ns, end_ns in zip(
        calls, frames.start_ns[::-1].tolist(), frames.end_ns[::-1].tolist(), strict=False
    ):
        for zones in capture.read_zones(int(frames.thread[0]), start_ns, end_ns):
            np.add.at(counts, zones.site[len(zones.carried_start_ns) :], 1)
    return [
        {
            "name": site.name,
            "file": capture.get_relative_path(site),
            "line": site.line,
            "calls": each.mean(),
        }
        for site, each in zip(capture.sites, calls.T, strict=True)
        if site.is_user_code
        and site.kind == "function"
        and not site.name.endswith(">")
        and each.all()
    ]


def record_missing_runs(game, directory, runs, frames):
    """Records unchanged and slowed runs alternately, until `directory` has `runs` of each."""
    directory.mkdir(parents=True, exist_ok=True)
    functions = list_candidate_functions(game, directory)
    random.Random(directory.as_posix()).shuffle(functions)
    iteration_ns = min(timeit.repeat(SPIN.format(10_000), number=1, repeat=50)) * 1e5
    for number in range(runs):
        same, slowed = directory / f"same-{number}.fmeter", directory / f"slowed-{number}.fmeter"
        if not same.exists():
            record_game(game, directory / "next.fmeter", frames)
            (directory / "next.fmeter").rename(same)
        if functions and not slowed.with_suffix(".json").exists():
            # Time on the CPU, so that a busy machine does not make the planted cost larger.
            known = [fm.load(path).main_series for path in directory.glob("same-*.fmeter")]
            work_ns = min(np.median(each.work_ns - compute_off_cpu_ns(each)) for each in known)
            plant = functions[number % len(functions)]
            plant["iterations"] = round(SLOWDOWN * work_ns / plant["calls"] / iteration_ns)
            record_game(game, slowed, frames, plant)
            slowed.with_suffix(".json").write_text(json.dumps(plant))
