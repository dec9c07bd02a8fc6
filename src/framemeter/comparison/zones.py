"""Finds the zones that changed by more than the machine and the scene can account for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from framemeter.comparison.callees import CalleeAnalyzer, CalleeChange
from framemeter.comparison.estimates import (
    ChangeEstimates,
    compute_weighted_median,
    estimate_change,
)
from framemeter.comparison.matching import ZoneDescriptor, ZoneMatcher
from framemeter.comparison.sampling import ZoneReader
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.model import FloatArray
from framemeter.summary import Summary

TRIMMED_BLOCKS = 2
# A change must be this share of the frame's work, which also limits the number of tests made.
MIN_CHANGE_SHARE = 0.03
MIN_CHANGE_MS = 0.01
# Unchanged code varies by this share between processes, even on an idle machine.
PROCESS_NOISE_SHARE = 0.08
# This share of the time removed as off-CPU time may have been misattributed.
OFF_CPU_ERROR_SHARE = 0.1
# While a game waits, other processes evict its cache lines, which can double a light frame.
COLD_CACHE_MS = 0.3
# A zone's margin includes this many median deviations of the reference zones.
REFERENCE_DEVIATIONS = 2
MIN_CHANGED_BLOCKS = 3
_MAX_OFF_CPU_MS = 3
_MIN_REFERENCE_MS = 0.002
# A peer is a reference zone with at least this share of the tested zone's time.
_MIN_PEER_SHARE = 0.1
# A reference zone's deviation is ignored up to this share of the tested zone's time.
_JITTER_SHARE = 0.01
# A reference zone's weight stops growing at this share of the total time.
_MAX_WEIGHT_SHARE = 0.02


@dataclass(frozen=True)
class ZoneChange:
    """Self time and calls per frame. `change_ms` excludes the change in the machine's speed."""

    label: ZoneDescriptor
    before_ms: float
    after_ms: float
    change_ms: float
    margin_ms: float
    is_significant: bool
    # True if the zone changed in only part of the run.
    is_partial: bool
    calls_before: float
    calls_after: float
    callees: tuple[CalleeChange, ...]


@dataclass(frozen=True)
class ZoneComparison:
    # The significant changes, largest first, and then the other zones, longest first.
    changes: list[ZoneChange]
    # The typical zone's time after, divided by its time before.
    time_ratio: float
    # The sum of the significant changes.
    net_change_ms: float
    min_change_ms: float
    # For each side, work per frame by run and block, and the off-CPU time removed from it.
    work_ms: tuple[FloatArray, FloatArray]
    off_cpu_ms: tuple[float, float]


def compare_zones(before: Sequence[Summary], after: Sequence[Summary]) -> ZoneComparison:
    matcher = ZoneMatcher([run.capture for run in before], [run.capture for run in after])
    readers = [[ZoneReader(run, matcher) for run in side] for side in (before, after)]
    sides = [[reader.measure_zones() for reader in side] for side in readers]
    before_ms, after_ms = (np.array([run.block_ms for run in side]) for side in sides)
    off_cpu_ms = np.array([np.mean([run.off_cpu_ms for run in side], axis=0) for side in sides])
    call_counts = np.array([np.mean([run.call_counts for run in side], axis=0) for side in sides])
    trimmed = estimate_change(before_ms, after_ms, TRIMMED_BLOCKS)
    untrimmed = estimate_change(before_ms, after_ms)
    is_present = np.array([key.kind == SiteKind.PRESENT for key in matcher.compared_keys])
    work_ms = min(trimmed.before[~is_present].sum(), trimmed.after[~is_present].sum())
    min_change_ms = max(MIN_CHANGE_MS, MIN_CHANGE_SHARE * float(work_ms))
    references = _ReferenceZones(trimmed)
    overall_ratio, _ = references.estimate_time_ratio(None)
    callee_analyzer = CalleeAnalyzer(matcher, readers, sides)
    process_share = PROCESS_NOISE_SHARE * math.sqrt((1 / len(before) + 1 / len(after)) / 2)

    changes = []
    is_tested = np.maximum(untrimmed.before, untrimmed.after) >= min_change_ms / 3
    for column in np.flatnonzero(is_tested).tolist():
        time_ratio, deviation = references.estimate_time_ratio(column)
        zone_ms = min(trimmed.before[column], trimmed.after[column])
        # Cold caches slow some zones far more than the typical zone.
        cache_ms = min(zone_ms * (max(overall_ratio, 1 / overall_ratio) - 1), COLD_CACHE_MS / 2)
        noise_ms = math.hypot(
            zone_ms * (process_share + REFERENCE_DEVIATIONS * deviation) + cache_ms,
            OFF_CPU_ERROR_SHARE * min(off_cpu_ms[:, column].max(), max(zone_ms, _MAX_OFF_CPU_MS)),
        )
        # Randomness in the scene moves a large zone by a few percent of the frame.
        margin_ms = max(
            math.hypot(trimmed.margin[column], noise_ms), zone_ms * process_share + min_change_ms
        )
        estimates, change_ms = trimmed, _compute_change_ms(trimmed, column, time_ratio)
        if is_present[column]:
            # Under vsync the present absorbs idle time, so it counts only as total work changes.
            total_change_ms = float(trimmed.after.sum() - trimmed.before.sum())
            change_ms = sorted((0, change_ms, total_change_ms))[1]
        is_significant = abs(change_ms) > margin_ms
        is_partial = not (is_significant or is_present[column]) and _has_changed_blocks(
            before_ms[:, :, column],
            after_ms[:, :, column],
            time_ratio,
            noise_ms + 2 * min_change_ms,
        )
        if is_partial:
            estimates, margin_ms = untrimmed, noise_ms
            change_ms = _compute_change_ms(untrimmed, column, time_ratio)
            is_partial = is_significant = abs(change_ms) > max(margin_ms, min_change_ms)
        if max(estimates.before[column], estimates.after[column]) < min_change_ms / 3:
            continue  # the zone runs only in hitches
        key = matcher.compared_keys[column]
        changes.append(
            ZoneChange(
                matcher.labels[key],
                float(estimates.before[column]),
                float(estimates.after[column]),
                change_ms,
                float(margin_ms),
                bool(is_significant),
                bool(is_partial),
                float(call_counts[0, column]),
                float(call_counts[1, column]),
                callee_analyzer.find_changes(key, change_ms, time_ratio) if is_significant else (),
            )
        )
    changes.sort(key=lambda c: (c.is_significant * abs(c.change_ms), c.after_ms), reverse=True)
    return ZoneComparison(
        changes,
        overall_ratio,
        sum(change.change_ms for change in changes if change.is_significant),
        min_change_ms,
        (before_ms.sum(axis=2), after_ms.sum(axis=2)),
        (float(off_cpu_ms[0].sum()), float(off_cpu_ms[1].sum())),
    )


class _ReferenceZones:
    """A slower machine slows every zone, so the other zones predict a zone's change."""

    def __init__(self, estimates: ChangeEstimates) -> None:
        self._zone_ms = np.minimum(estimates.before, estimates.after)
        self._columns = np.flatnonzero(self._zone_ms >= _MIN_REFERENCE_MS)
        self._log_ratios = np.log(estimates.after[self._columns] / estimates.before[self._columns])

    def estimate_time_ratio(self, column: int | None) -> tuple[float, float]:
        """Return the median after / before of the zones other than `column`, and its deviation.

        Much smaller zones are much noisier, so they are used only if there are no peers.
        """
        tested_ms = 0 if column is None else self._zone_ms[column]
        if tested_ms < COLD_CACHE_MS:
            tested_ms = 0  # cold caches affect this zone as much as the smallest zones
        mask = self._columns != column
        if np.any(is_peer := mask & (self._zone_ms[self._columns] >= _MIN_PEER_SHARE * tested_ms)):
            mask = is_peer
        zone_ms, log_ratios = self._zone_ms[self._columns[mask]], self._log_ratios[mask]
        weights = np.sqrt(np.minimum(zone_ms, _MAX_WEIGHT_SHARE * self._zone_ms.sum()))
        median = compute_weighted_median(log_ratios, weights)
        deviations = np.maximum(
            np.abs(log_ratios - median) - _JITTER_SHARE * tested_ms / zone_ms, 0
        )
        return math.exp(median), compute_weighted_median(deviations, weights)


def _compute_change_ms(estimates: ChangeEstimates, column: int, time_ratio: float) -> float:
    """Return the change that remains whether or not `time_ratio` applies to this zone."""
    before_ms, after_ms = float(estimates.before[column]), float(estimates.after[column])
    return sorted((0, after_ms - before_ms, after_ms - before_ms * time_ratio))[1]


def _has_changed_blocks(
    before: FloatArray, after: FloatArray, time_ratio: float, min_ms: float
) -> bool:
    """Return whether, in several blocks, every run of one side far exceeds the other's maximum."""
    factor = max(time_ratio, 1 / time_ratio)
    return any(
        np.count_nonzero(slow.min(axis=0) > fast.max() * factor + min_ms) >= MIN_CHANGED_BLOCKS
        for fast, slow in ((before, after), (after, before))
    )
