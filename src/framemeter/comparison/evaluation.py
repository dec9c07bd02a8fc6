"""Combines the changes in work, hitches, counters and findings into a verdict."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter

import numpy as np

from framemeter.comparison.conditions import describe_differences
from framemeter.comparison.estimates import MIN_FRAMES, estimate_change, split_into_blocks
from framemeter.comparison.hitches import compare_hitches
from framemeter.comparison.metrics import MetricComparison, compare_counters, compare_frame_times
from framemeter.comparison.sampling import select_sampled_rows
from framemeter.comparison.zones import (
    COLD_CACHE_MS,
    MIN_CHANGE_MS,
    OFF_CPU_ERROR_SHARE,
    TRIMMED_BLOCKS,
    compare_zones,
)
from framemeter.findings.finding import Finding
from framemeter.reader.model import FloatArray
from framemeter.summary import Summary

# With one run per side, the machine alone can slow everything by this share. With more runs, the
# spread between runs measures the machine, so the allowance falls to the minimum.
MACHINE_NOISE_SHARE = 0.5
MIN_MACHINE_NOISE_SHARE = 0.05


class ComparisonVerdict(StrEnum):
    REGRESSION = "regression"
    IMPROVEMENT = "improvement"
    NO_CLEAR_CHANGE = "no clear change"


class FindingStatus(StrEnum):
    NEW = "new"
    GONE = "gone"
    REMAINS = "remains"


@dataclass(frozen=True)
class FindingChange:
    """One finding on both sides. A side is None if most of its runs lack the finding."""

    status: FindingStatus
    before: Finding | None
    after: Finding | None


class Comparison:
    """Compares the runs `before` and `after`. `zones` is None unless every run has zones.

    Raises LookupError if a run has fewer than `MIN_FRAMES` frames.
    """

    def __init__(self, before: Sequence[Summary], after: Sequence[Summary]) -> None:
        self.before, self.after = before, after
        for run in (*before, *after):
            if len(run.frames) < MIN_FRAMES:
                raise LookupError(
                    f"{run.capture.path} has {len(run.frames)} frames, "
                    f"and a comparison needs at least {MIN_FRAMES}"
                )
        has_zones = all(len(select_sampled_rows(run)) >= MIN_FRAMES for run in (*before, *after))
        self.zones = compare_zones(before, after) if has_zones else None
        self.hitches = compare_hitches(before, after)

    @functools.cached_property
    def work_ms(self) -> MetricComparison:
        """A typical frame's work. If there are zones, it excludes time spent off the CPU."""
        zones, sides = self.zones, (self.before, self.after)
        before_ms, after_ms = zones.work_ms if zones else map(_compute_block_work_ms, sides)
        estimates = estimate_change(before_ms[:, :, None], after_ms[:, :, None], TRIMMED_BLOCKS)
        before, after = float(estimates.before[0]), float(estimates.after[0])
        run_count = min(map(len, sides))
        noise_share = max(MACHINE_NOISE_SHARE / run_count**2, MIN_MACHINE_NOISE_SHARE)
        noise_ms = min(before, after) * noise_share
        if zones:
            noise_ms += OFF_CPU_ERROR_SHARE * abs(zones.off_cpu_ms[1] - zones.off_cpu_ms[0])
        wait_ms = max(np.median(run.frames.wait_ns) for side in sides for run in side) / 1e6
        margin = math.hypot(estimates.margin[0], noise_ms, min(wait_ms, COLD_CACHE_MS / run_count))
        is_significant = abs(after - before) > max(margin, MIN_CHANGE_MS)
        return MetricComparison(before, after, margin, is_significant)

    @functools.cached_property
    def work_change_ms(self) -> float:
        """The significant change in total work, or else in the sum of some zones, or else 0."""
        if self.work_ms.is_significant:
            return (self.work_ms.after or 0) - (self.work_ms.before or 0)
        if self.zones and abs(self.zones.net_change_ms) > self.zones.min_change_ms:
            return self.zones.net_change_ms
        return 0

    @property
    def verdict(self) -> ComparisonVerdict:
        """A regression in either work or hitches outweighs an improvement in the other."""
        hitch_changes = [change for change in self.hitches if change.is_significant]
        if self.work_change_ms > 0 or any(change.is_worse for change in hitch_changes):
            return ComparisonVerdict.REGRESSION
        if self.work_change_ms < 0 or hitch_changes:
            return ComparisonVerdict.IMPROVEMENT
        return ComparisonVerdict.NO_CLEAR_CHANGE

    @functools.cached_property
    def frame_ms(self) -> dict[str, MetricComparison]:
        return compare_frame_times(self.before, self.after)

    @property
    def hitch_count(self) -> MetricComparison:
        """Hitches per run, including those that the machine caused."""
        return self._compare_medians(lambda run: len(run.analyzer.hitch_rows))

    @property
    def startup_ms(self) -> MetricComparison:
        """Start-up time. It depends on the system's caches, so the verdict ignores it."""
        return self._compare_medians(lambda run: run.startup_ms)

    def _compare_medians(self, get_value: Callable[[Summary], float | None]) -> MetricComparison:
        def compute_median(runs: Sequence[Summary]) -> float | None:
            values = [value for value in map(get_value, runs) if value is not None]
            return float(np.median(values)) if values else None

        return MetricComparison(compute_median(self.before), compute_median(self.after))

    @functools.cached_property
    def counters(self) -> dict[str, MetricComparison]:
        return compare_counters(self.before, self.after)

    @functools.cached_property
    def findings(self) -> list[FindingChange]:
        """New findings, then removed ones, then remaining ones. Each group is costliest first."""
        before, after = _select_common_findings(self.before), _select_common_findings(self.after)
        remaining = []
        # Match by function and file, then by either alone, for code that was moved or renamed.
        for fields in (("function", "file"), ("function",), ("file",)):
            get_key = attrgetter("id", *fields)
            for finding in list(after):
                if match := next((f for f in before if get_key(f) == get_key(finding)), None):
                    remaining.append(FindingChange(FindingStatus.REMAINS, match, finding))
                    before.remove(match)
                    after.remove(finding)
        return [
            *(FindingChange(FindingStatus.NEW, None, finding) for finding in after),
            *(FindingChange(FindingStatus.GONE, finding, None) for finding in before),
            *remaining,
        ]

    def get_warnings(self) -> list[str]:
        """Return why the runs may not be comparable. Call this last: reading zones finds damage."""
        warnings = list(describe_differences(self.before, self.after))
        if not self.zones:
            warnings.append(
                "Not every run has zones, so only whole frames are compared, "
                "and time taken by other processes counts as work."
            )
        for side, runs in (("Before", self.before), ("After", self.after)):
            warnings += dict.fromkeys(
                f"{side}: {text}" for run in runs for text in run.get_warnings()
            )
        return warnings


def _compute_block_work_ms(runs: Sequence[Summary]) -> FloatArray:
    """Return the median work, indexed by run and block."""
    work_by_run = (run.frames.work_ns / 1e6 for run in runs)
    return np.array([[np.median(block) for block in split_into_blocks(ms)] for ms in work_by_run])


def _select_common_findings(runs: Sequence[Summary]) -> list[Finding]:
    """Return the findings that at least half of `runs` have, each from the last run with it."""
    by_run = [{(each.id, each.file, each.line): each for each in run.findings} for run in runs]
    counts = Counter(key for findings in by_run for key in findings)
    latest = {key: finding for findings in by_run for key, finding in findings.items()}
    return [latest[key] for key, count in counts.items() if 2 * count >= len(runs)]
