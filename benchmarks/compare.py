"""How often `framemeter compare` is right, with one short capture a side.

    python benchmarks/compare.py [--runs N] [--frames N] [--jobs N] [--pool DIR] [GAME ...]

A game is a module, or DIRECTORY::SCRIPT. Each is recorded N times unchanged, and N times with one
of its functions, drawn at random, slowed by 10% of the frame's work. Every unchanged run is then
compared with every other run of its game. `--jobs` records that many games at once, as each
other's load. `--pool` keeps the captures, and scores whatever is already there.
"""

import argparse
import itertools
import json
import re
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare_pool import record_missing_runs
from measuring import print_heading, print_row

from framemeter.comparison.evaluation import Comparison
from framemeter.reader.capture import Capture
from framemeter.summary import Summary

GAMES = ("framemeter.demo", "pymunk.examples.box2d_pyramid")


def is_named_first(comparison, plant):
    """Whether the largest change is the slowed function, or names it as its muted part."""
    slower = [
        zone for zone in comparison.zones.changes if zone.is_significant and zone.change_ms > 0
    ]
    locations = [each.label for zone in slower[:1] for each in (zone, *zone.callees[:1])]
    return any(
        (location.name, location.file) == (plant["name"], plant["file"]) for location in locations
    )


def score_captures(directory):
    """Scores the captures under `directory`, recursively, so that idle and loaded runs can mix."""
    unchanged = [Summary(Capture(path)) for path in sorted(directory.rglob("same-*.fmeter"))]
    counts = Counter()
    for before, after in itertools.permutations(unchanged, 2):
        counts["unchanged"] += 1
        if Comparison([before], [after]).verdict == "regression":
            counts["false"] += 1
            print(f"    false: {before.capture.path} {after.capture.path}")
    for path in sorted(directory.rglob("slowed-*.json")):
        plant, after = json.loads(path.read_text()), Summary(Capture(path.with_suffix(".fmeter")))
        comparisons = [Comparison([before], [after]) for before in unchanged]
        caught = [each for each in comparisons if each.verdict == "regression"]
        named = sum(is_named_first(each, plant) for each in caught)
        counts.update(share=sum(each.work_change_ms / each.work_ms.before for each in caught))
        counts.update(functions=1, slowed=len(comparisons), caught=len(caught), named=named)
        if named < len(comparisons):
            print(
                f"    {path}: {plant['name']} caught {len(caught)}, named {named}/{len(unchanged)}"
            )
    return counts


def print_scores(title, counts):
    print_heading(title)
    false = 50 * counts["false"] / counts["unchanged"]
    print_row(f"regressions in 50, of {counts['unchanged']} unchanged pairs", false, 2)
    pairs = f"of {counts['slowed']} pairs and {counts['functions']} slowed runs"
    print_row(
        f"caught in 10, {pairs}", 10 * counts["caught"] / counts["slowed"], 9, is_minimum=True
    )
    print_row(
        "caught and named first, in 10", 10 * counts["named"] / counts["slowed"], 9, is_minimum=True
    )
    share = 100 * counts["share"] / max(counts["caught"], 1)
    print_row("the mean slowdown that it reported", share, unit="%")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--pool", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pool = (options.pool or Path(scratch)).absolute()
        directories = {game: pool / re.sub(r"\W+", "-", game).strip("-") for game in options.games}
        with ThreadPoolExecutor(options.jobs) as jobs:
            list(
                jobs.map(
                    lambda g: record_missing_runs(g, directories[g], options.runs, options.frames),
                    directories,
                )
            )
        total = Counter()
        for game, directory in directories.items():
            total.update(counts := score_captures(directory))
            print_scores(game, counts)
        print_scores("All games", total)
