"""Frame and counter statistics, and the hitch rule applied to a whole series.

The dataclasses' field names are also the keys of the JSON output.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.format.frame_rules import HITCH_WINDOW_FRAMES, compute_one_percent_low_fps, is_hitch
from framemeter.format.schema.kinds import CounterKind
from framemeter.reader.model import FloatArray, Frames, IntArray

# Limits the memory that the windows of candidate hitches take at one time.
_BATCH_FRAMES = 16_384


@dataclass(frozen=True)
class DistributionSummary:
    mean: float
    p50: float
    p95: float
    p99: float
    max: float


@dataclass(frozen=True)
class FrameStatistics:
    count: int
    fps: float
    low_1pct_fps: float
    budget_ms: float
    frame_ms: DistributionSummary
    work_ms: DistributionSummary
    present_ms: DistributionSummary
    wait_ms: DistributionSummary


@dataclass(frozen=True)
class CounterStatistics:
    """`total` is None for a gauge. Every number is None for a gauge that was never set."""

    kind: CounterKind
    total: float | None
    mean: float | None
    min: float | None
    max: float | None
    last: float | None


def summarize_distribution(values: NDArray[Any]) -> DistributionSummary:
    p50, p95, p99 = np.percentile(values, (50, 95, 99)).tolist()
    return DistributionSummary(float(values.mean()), p50, p95, p99, float(values.max()))


def compute_frame_statistics(frames: Frames, rows: slice = slice(None)) -> FrameStatistics | None:
    """Return the statistics of `rows`, or None if there are none. The budget is their mode."""
    frame_ns = frames.frame_ns[rows]
    if not len(frame_ns):
        return None
    budgets_ns, budget_counts = np.unique(frames.budget_ns[rows], return_counts=True)
    sorted_ns: Any = np.sort(frame_ns)
    return FrameStatistics(
        count=len(frame_ns),
        fps=1e9 / max(float(frame_ns.mean()), 1),
        low_1pct_fps=compute_one_percent_low_fps(sorted_ns, 1e9),
        budget_ms=float(budgets_ns[budget_counts.argmax()]) / 1e6,
        frame_ms=summarize_distribution(frame_ns / 1e6),
        work_ms=summarize_distribution(frames.work_ns[rows] / 1e6),
        present_ms=summarize_distribution(frames.present_ns[rows] / 1e6),
        wait_ms=summarize_distribution(frames.wait_ns[rows] / 1e6),
    )


def compute_counter_statistics(kind: CounterKind, values: FloatArray) -> CounterStatistics:
    """Return the statistics of a counter's value in each frame, ignoring NaN."""
    known = values[~np.isnan(values)]
    if not len(known):
        return CounterStatistics(kind, None, None, None, None, None)
    last = float(known[-1])
    total = {CounterKind.COUNT: float(known.sum()), CounterKind.RUNNING: last}.get(kind)
    return CounterStatistics(
        kind, total, float(known.mean()), float(known.min()), float(known.max()), last
    )


def compute_off_cpu_ns(frames: Frames, rows: slice | list[int] = slice(None)) -> IntArray:
    """Return the time that each frame's thread was not running, outside its pacing wait.

    The result is 0 where the CPU time is unknown.
    """
    # The CPU time includes framemeter's overhead, so this starts from the duration and not work.
    cpu_ns = frames.cpu_ns[rows]
    off_cpu_ns = frames.end_ns[rows] - frames.start_ns[rows] - frames.wait_ns[rows] - cpu_ns
    return np.where(cpu_ns < 0, 0, np.maximum(off_cpu_ns, 0))


def find_hitches(
    frame_ns: IntArray, budget_ns: IntArray, window_frames: int = HITCH_WINDOW_FRAMES
) -> tuple[IntArray, FloatArray]:
    """Return the rows that are hitches, and the median duration in the window around each row.

    The window has up to `window_frames` frames on each side.
    """
    candidates = np.flatnonzero(is_hitch(frame_ns, budget_ns, budget_ns))
    medians_ns = np.empty(len(candidates))
    padded_ns = np.pad(frame_ns.astype(np.float64), window_frames, constant_values=np.inf)
    offsets = np.delete(np.arange(2 * window_frames + 1), window_frames)
    for first in range(0, len(candidates), _BATCH_FRAMES):
        batch = slice(first, first + _BATCH_FRAMES)
        rows = candidates[batch]
        windows_ns = np.sort(padded_ns[rows[:, None] + offsets], axis=1)
        sizes = np.minimum(rows, window_frames) + np.minimum(
            len(frame_ns) - 1 - rows, window_frames
        )
        indices = np.arange(len(rows))
        median_ns = (windows_ns[indices, (sizes - 1) // 2] + windows_ns[indices, sizes // 2]) / 2
        medians_ns[batch] = np.where(sizes > 0, median_ns, budget_ns[rows])
    mask = is_hitch(frame_ns[candidates], budget_ns[candidates], medians_ns)
    return candidates[mask], medians_ns[mask]
