"""Removes the time for which other processes had the CPU from the zones that they interrupted."""

import numpy as np

from framemeter.reader.model import FloatArray, IntArray

# A zone's uninterrupted time is this quantile of its times in a window of this many frames.
_BASELINE_QUANTILE = 0.1
_BASELINE_FRAMES = 20
# An interruption also costs CPU time, in the kernel and in cold caches.
_CONTEXT_SWITCH_NS = 300_000
_TIME_SLICE_NS = 3_000_000
# A blocking call keeps its delays if they are this many times the delays of other code.
_BLOCKING_DELAY_FACTOR = 6
# Off-CPU time is regular if its high and low quantiles are within this ratio.
_MAX_REGULAR_RATIO = 1.3


def remove_off_cpu_time(
    self_ns: FloatArray, blocked_ns: FloatArray, off_cpu_ns: IntArray
) -> FloatArray:
    """Return `self_ns`, indexed by frame and zone, less each frame's involuntary `off_cpu_ns`.

    `blocked_ns` is the part of `self_ns` that was spent in calls that may block.
    """
    baseline_ns = np.quantile(blocked_ns, _BASELINE_QUANTILE, axis=0)
    preempted_ns = np.maximum(off_cpu_ns - blocked_ns.sum(axis=1), 0).sum()
    delay_rate = preempted_ns / max((self_ns - blocked_ns).sum() - preempted_ns, 1)
    # Even a short blocking call yields to the scheduler, so it may lose part of a time slice.
    max_delay_ns = delay_rate * (_BLOCKING_DELAY_FACTOR * baseline_ns + _TIME_SLICE_NS / 3)
    is_voluntary = blocked_ns.mean(axis=0) - baseline_ns > max_delay_ns
    voluntary_ns = np.where(is_voluntary, blocked_ns, 0)
    steady_ns = min(baseline_ns[~is_voluntary].sum(), np.quantile(off_cpu_ns, _BASELINE_QUANTILE))
    lost_ns = np.maximum(off_cpu_ns - voluntary_ns.sum(axis=1) - steady_ns, 0)
    # The same wait in every frame is the program's own: a busy machine is never so regular.
    low_ns, high_ns = np.quantile(lost_ns, (_BASELINE_QUANTILE, 1 - _BASELINE_QUANTILE))
    lost_ns = np.maximum(lost_ns - (low_ns if high_ns < _MAX_REGULAR_RATIO * low_ns else 0), 0)
    adjusted_ns: FloatArray = voluntary_ns + _subtract_lost_time(
        self_ns - voluntary_ns, lost_ns[:, None]
    )
    return adjusted_ns


def _subtract_lost_time(self_ns: FloatArray, lost_ns: FloatArray) -> FloatArray:
    """Subtract each frame's `lost_ns` from the zones that exceeded their baseline in that frame."""
    excess_ns = np.concatenate(
        [
            np.maximum(window - np.quantile(window, _BASELINE_QUANTILE, axis=0), 0)
            for window in np.array_split(self_ns, max(len(self_ns) // _BASELINE_FRAMES, 1))
        ]
    )
    # An interruption falls in one zone, so the zone with the largest excess is reduced first.
    order = np.argsort(-excess_ns, axis=1)
    sorted_ns = np.take_along_axis(excess_ns, order, axis=1)
    removed_ns = np.clip(lost_ns - (np.cumsum(sorted_ns, axis=1) - sorted_ns), 0, sorted_ns)
    remainder_ns = lost_ns - removed_ns.sum(axis=1, keepdims=True)
    removed_ns = np.minimum(removed_ns + np.minimum(removed_ns, _CONTEXT_SWITCH_NS), sorted_ns)
    np.put_along_axis(excess_ns, order, removed_ns, axis=1)
    self_ns = self_ns - excess_ns
    # The remainder was in zones so long that they are interrupted in every frame.
    longest_ns = self_ns.max(axis=1, keepdims=True)
    min_ns = np.minimum(np.minimum(remainder_ns, _TIME_SLICE_NS), longest_ns)
    weights = np.where(self_ns >= min_ns, self_ns**2, 0)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
    adjusted_ns: FloatArray = np.maximum(self_ns - weights * remainder_ns, 0)
    return adjusted_ns
