"""Compares hitches by cause. Hitches that the machine caused count on neither side."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from framemeter.analysis.causes import Cause, CauseKind
from framemeter.analysis.frame_analyzer import Hitch
from framemeter.analysis.frame_profile import may_block
from framemeter.analysis.statistics import compute_off_cpu_ns
from framemeter.format.frame_rules import is_hitch
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.model import FloatArray
from framemeter.summary import Summary

# The smallest significant excess of hitches that were spent on the CPU, and spent waiting.
MIN_CPU_HITCHES = 2
MIN_WAIT_HITCHES = 3
# The excess must also be this many standard deviations of the count.
MIN_STANDARD_DEVIATIONS = 2.5
# A frame within this factor of a hitch's duration may be the same frame on a faster machine.
SIMILAR_DURATION_FACTOR = 1.5
_EXTERNAL_KINDS = (CauseKind.UNSCHEDULED, SiteKind.OVERHEAD)
_WAITING_KINDS = (CauseKind.GIL, SiteKind.LOAD, SiteKind.IMPORT)

# A cause's name and function. Files and lines are omitted because they change between builds.
type _CauseKey = tuple[str, str | None]


@dataclass(frozen=True)
class HitchChange:
    """One cause's hitches per run on each side, and the median time that one hitch adds."""

    cause: Cause
    before_count: float
    after_count: float
    before_ms: float | None
    after_ms: float | None
    is_worse: bool
    is_significant: bool

    @property
    def added_ms(self) -> float:
        return self.after_count * (self.after_ms or 0) - self.before_count * (self.before_ms or 0)


@dataclass
class _CauseHitches:
    causes: list[Cause] = field(default_factory=list)
    # The on-CPU work of the frames for which that time alone is a hitch.
    cpu_hitch_ms: list[float] = field(default_factory=list)

    @property
    def is_cpu_bound(self) -> bool:
        return bool(self.causes) and 2 * len(self.cpu_hitch_ms) >= len(self.causes)

    @property
    def extra_ms(self) -> float | None:
        return statistics.median(cause.extra_ms for cause in self.causes) if self.causes else None


class _SideHitches:
    """The hitches in all runs of one side."""

    def __init__(self, runs: Sequence[Summary]) -> None:
        self.run_count = len(runs)
        self.frame_count = sum(len(run.frames) for run in runs)
        self.external_count = 0
        self.by_cause: dict[_CauseKey, _CauseHitches] = {}
        by_run = [(run.frames.work_ns - compute_off_cpu_ns(run.frames)) / 1e6 for run in runs]
        self.on_cpu_ms = np.concatenate(by_run)
        for run, on_cpu_ms in zip(runs, by_run, strict=True):
            for hitch in run.hitches:
                self._add_hitch(run, hitch, on_cpu_ms)

    def _add_hitch(self, run: Summary, hitch: Hitch, on_cpu_ms: FloatArray) -> None:
        frames, row = run.frames, run.frames.get_row(hitch.frame)
        # With no CPU time, as at level stats, either the game or the machine may be the cause.
        has_cpu_time = frames.cpu_ns[row] >= 0
        budget_ms = frames.budget_ns[row] / 1e6
        is_cpu_bound = has_cpu_time and is_hitch(on_cpu_ms[row], budget_ms, hitch.typical_ms)
        causes = [c for c in hitch.causes if not is_cpu_bound or c.kind != CauseKind.UNSCHEDULED]
        cause = causes[0] if causes and causes[0].kind not in _EXTERNAL_KINDS else None
        if cause is None or (has_cpu_time and not is_cpu_bound and not _may_wait(run, cause)):
            self.external_count += 1
            return
        key = cause.name, None if cause.kind in (SiteKind.GC, CauseKind.GIL) else cause.function
        hitches = self.by_cause.setdefault(key, _CauseHitches())
        hitches.causes.append(cause)
        if is_cpu_bound:
            hitches.cpu_hitch_ms.append(float(on_cpu_ms[row]))

    def get_hitches(self, key: _CauseKey) -> _CauseHitches:
        return self.by_cause.get(key, _CauseHitches())


def _may_wait(run: Summary, cause: Cause) -> bool:
    is_blocking = cause.site is not None and may_block(run.capture.sites[cause.site])
    return is_blocking or cause.kind in _WAITING_KINDS


def compare_hitches(before: Sequence[Summary], after: Sequence[Summary]) -> list[HitchChange]:
    """Return a change per cause, sorted by significance and then by the time added."""
    old_side, new_side = _SideHitches(before), _SideHitches(after)
    changes = []
    for key in dict.fromkeys([*new_side.by_cause, *old_side.by_cause]):
        old, new = old_side.get_hitches(key), new_side.get_hitches(key)
        is_worse = _is_worse(key, new_side, old_side)
        latest = new if new.causes else old
        changes.append(
            HitchChange(
                replace(latest.causes[0], extra_ms=latest.extra_ms or 0),
                len(old.causes) / old_side.run_count,
                len(new.causes) / new_side.run_count,
                old.extra_ms,
                new.extra_ms,
                is_worse,
                is_significant=is_worse or _is_worse(key, old_side, new_side),
            )
        )
    return sorted(changes, key=lambda each: (each.is_significant, abs(each.added_ms)), reverse=True)


def _is_worse(key: _CauseKey, side: _SideHitches, other: _SideHitches) -> bool:
    """Return whether `side` has significantly more, or longer, hitches of `key` than `other`."""
    hitches, scale = side.get_hitches(key), side.frame_count / other.frame_count
    if hitches.is_cpu_bound:
        # Frames of a similar duration in `other` count, whatever their cause.
        min_ms = statistics.median(hitches.cpu_hitch_ms) / SIMILAR_DURATION_FACTOR
        count = sum(cpu_ms > min_ms for cpu_ms in hitches.cpu_hitch_ms)
        other_count = sum(cpu_ms > min_ms for cpu_ms in other.get_hitches(key).cpu_hitch_ms)
        long_count, other_long_count = (
            int(np.count_nonzero(each.on_cpu_ms > min_ms)) for each in (side, other)
        )
        expected_count = max(other_count * scale, other_long_count * scale - (long_count - count))
        min_excess = MIN_CPU_HITCHES
    else:
        # A busy machine lengthens waits too, so these must outnumber the hitches that it caused.
        renamed = [each for name, each in other.by_cause.items() if name not in side.by_cause]
        other_count = sum(len(each.causes) for each in (other.get_hitches(key), *renamed))
        count, min_excess = len(hitches.causes), MIN_WAIT_HITCHES
        expected_count = other_count * scale + side.external_count
    noise = MIN_STANDARD_DEVIATIONS * math.sqrt(expected_count * (1 + scale))
    return count - expected_count >= max(min_excess, side.run_count, noise)
