"""Exports show a time range with no zones as a zone, so that it is not mistaken for work."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from framemeter.format.schema.kinds import GapReason, Level

REASONS = tuple(GapReason)
ZONE_NAMES = tuple(f"(gap: {reason})" for reason in REASONS)

# Zones stay open across a change of level, so level gaps are shown on a thread of their own.
LEVEL_THREAD = 0
LEVEL_THREAD_NAME = "Level"

_REASONS_BY_LEVEL = {Level.STATS: GapReason.LEVEL_STATS, Level.OFF: GapReason.LEVEL_OFF}


class LevelChange(NamedTuple):
    time: int  # nanoseconds in the reader, and ticks in the recorder
    level: Level


class LevelGap(NamedTuple):
    start: int
    end: int
    reason: GapReason


def iterate_level_gaps(levels: Sequence[LevelChange], start: int, end: int) -> Iterator[LevelGap]:
    """Yield each range from `start` to `end` that is at a level that records no zones."""
    for index, (time, level) in enumerate(levels):
        gap_start = max(time, start)
        gap_end = min(levels[index + 1].time, end) if index + 1 < len(levels) else end
        if level in _REASONS_BY_LEVEL and gap_end > gap_start:
            yield LevelGap(gap_start, gap_end, _REASONS_BY_LEVEL[level])
