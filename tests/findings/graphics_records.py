"""Builds captures with the records of the graphics detectors."""

from dataclasses import replace

from findings.fakes import build_idle_game

from framemeter.format.graphics_counters import BATCH_END_COUNTERS
from framemeter.format.schema import graphics as schema

MS = 1_000_000


def create_line_sample(batch_ends=None, **fields):
    """Return a sample of 100 calls on a line that takes 3 ms, in a frame with 10 ms of work."""
    counts = tuple((batch_ends or {}).get(reason, 0) for reason in BATCH_END_COUNTERS)
    return replace(
        schema.LineSample(100, 200, counts, 1 * MS, 0, 3 * MS, 4 * MS, 10 * MS), **fields
    )


def build_graphics_game(
    kind,
    sample,
    callee="",
    *,
    streak=5,
    function="draw",
    libraries=(),
    is_software=False,
    records=(),
):
    """Return a builder with `streak` copies of `sample` at line 7 of made.py."""
    row = schema.GraphicsCallRecord(
        kind, "made.py", 7, function, (callee,), streak, (sample,) * streak
    )
    environment = schema.GLEnvironmentSummary(schema.GLEnvironment(libraries, is_software))
    return build_idle_game(records=[schema.GraphicsCallSummary((row,)), environment, *records])
