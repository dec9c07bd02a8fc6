"""Compares frame times and counters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from framemeter.comparison.estimates import BLOCK_COUNT, estimate_change, split_into_blocks
from framemeter.format.schema.kinds import CounterKind
from framemeter.reader.model import FloatArray, Frames
from framemeter.summary import Summary

FRAME_STATISTICS = ("mean", "p50", "p95", "p99")
MIN_COUNTER_CHANGE_SHARE = 0.05


@dataclass(frozen=True)
class MetricComparison:
    """A side is None if it lacks the metric. `margin` applies to the difference."""

    before: float | None
    after: float | None
    margin: float | None = None
    is_significant: bool = False


def compare_frame_times(
    before: Sequence[Summary], after: Sequence[Summary]
) -> dict[str, MetricComparison]:
    """Compare `FRAME_STATISTICS` in ms. They include machine noise, so none is significant."""
    before_ms, after_ms = (
        np.array([_compute_jackknife_values(run.frames) for run in side])
        for side in (before, after)
    )
    estimates = estimate_change(before_ms, after_ms)
    rows = np.column_stack((estimates.before, estimates.after, estimates.margin)).tolist()
    return {name: MetricComparison(*row) for name, row in zip(FRAME_STATISTICS, rows, strict=True)}


def _compute_jackknife_values(frames: Frames) -> FloatArray:
    """Return a row per block. A column's mean is the statistic, and its spread the uncertainty."""
    blocks = split_into_blocks(frames.frame_ns / 1e6)
    leave_one_out = np.array(
        [_compute_statistics(blocks[:index] + blocks[index + 1 :]) for index in range(BLOCK_COUNT)]
    )
    deviations: FloatArray = leave_one_out.mean(axis=0) - leave_one_out
    return _compute_statistics(blocks) + (BLOCK_COUNT - 1) * deviations


def _compute_statistics(blocks: list[FloatArray]) -> FloatArray:
    frame_ms = np.concatenate(blocks)
    return np.array([frame_ms.mean(), *np.percentile(frame_ms, (50, 95, 99))])


def compare_counters(
    before: Sequence[Summary], after: Sequence[Summary]
) -> dict[str, MetricComparison]:
    """Compare each counter's mean per frame. Sort by significance, then by relative change."""
    metrics = {}
    for name in dict.fromkeys(name for run in (*after, *before) for name in run.frames.counters):
        sides = [_compute_counter_blocks(side, name) for side in (before, after)]
        if all(map(len, sides)):
            estimates = estimate_change(sides[0], sides[1])
            old, new = float(estimates.before[0]), float(estimates.after[0])
            margin = float(estimates.margin[0])
            min_change = max(margin, MIN_COUNTER_CHANGE_SHARE * max(abs(old), abs(new)))
            metrics[name] = MetricComparison(old, new, margin, abs(new - old) > min_change)
        elif any(map(len, sides)):
            means = [float(side.mean()) if len(side) else None for side in sides]
            metrics[name] = MetricComparison(means[0], means[1])
    return dict(sorted(metrics.items(), key=lambda item: _get_sort_key(item[1]), reverse=True))


def _compute_counter_blocks(runs: Sequence[Summary], name: str) -> FloatArray:
    """Return the counter's means as [run, block, 1], for the runs that have enough values."""
    means = []
    for run in runs:
        if (values := run.frames.counters.get(name)) is not None:
            if run.counters[name].kind == CounterKind.RUNNING:
                values = np.diff(values)
            values = values[np.isfinite(values)]
            if len(values) > BLOCK_COUNT:
                means.append([[block.mean()] for block in split_into_blocks(values)])
    return np.array(means)


def _get_sort_key(metric: MetricComparison) -> tuple[bool, float]:
    before, after = metric.before or 0, metric.after or 0
    return metric.is_significant, abs(after - before) / (max(abs(before), abs(after)) or 1)
