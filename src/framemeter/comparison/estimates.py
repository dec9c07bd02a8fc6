"""Estimates the difference between two sides, and its margin, from blocks of frames.

Consecutive frames are correlated, so they are not independent samples. Blocks are paired by their
position in the run, which cancels the scene's own variation if both runs play the same scene.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.reader.model import FloatArray

BLOCK_COUNT = 10
MIN_FRAMES = 2 * BLOCK_COUNT
WARM_UP_SHARE = 0.1
MAX_WARM_UP_FRAMES = 120
# Student's t for a two-sided 99% interval, by degrees of freedom from 1.
_T_99 = (63.66, 9.92, 5.84, 4.60, 4.03, 3.71, 3.50, 3.36, 3.25, 3.17, 3.11, 3.05, 3.01, 2.98)


@dataclass(frozen=True)
class ChangeEstimates:
    """One value per column. `margin` is the larger of those between blocks and between runs."""

    before: FloatArray
    after: FloatArray
    margin: FloatArray


def split_into_blocks(values: NDArray[Any]) -> list[NDArray[Any]]:
    """Split per-frame `values`, omitting the warm-up in which caches fill and code specializes."""
    warm_up_frames = min(int(WARM_UP_SHARE * len(values)), MAX_WARM_UP_FRAMES)
    return np.array_split(values[warm_up_frames:], BLOCK_COUNT)


def estimate_change(before: FloatArray, after: FloatArray, trim: int = 0) -> ChangeEstimates:
    """Apply Yuen's paired test to [run, block, column] arrays, less `trim` blocks at each end."""
    differences = np.sort(np.median(after, axis=0) - np.median(before, axis=0), axis=0)
    block_count = len(differences)
    kept_count = block_count - 2 * trim
    winsorized = np.clip(differences, differences[trim], differences[-1 - trim])
    scale = math.sqrt(block_count / kept_count / (kept_count - 1))
    margin = _get_t_value(kept_count - 1) * winsorized.std(axis=0) * scale
    run_means = [
        np.sort(side, axis=1)[:, trim : block_count - trim].mean(axis=1) for side in (before, after)
    ]
    if degrees_of_freedom := len(before) + len(after) - 2:
        variance = sum(side.var(axis=0) * len(side) for side in run_means) / degrees_of_freedom
        standard_error = np.sqrt(variance * (1 / len(before) + 1 / len(after)))
        # With few runs the exact t is so large that a second capture would hide what one shows.
        margin = np.maximum(margin, _get_t_value(max(degrees_of_freedom, 4)) * standard_error)
    return ChangeEstimates(np.median(run_means[0], axis=0), np.median(run_means[1], axis=0), margin)


def _get_t_value(degrees_of_freedom: int) -> float:
    return _T_99[min(degrees_of_freedom, len(_T_99)) - 1]


def compute_weighted_median(values: FloatArray, weights: FloatArray) -> float:
    """Return 0 if `values` is empty."""
    if not len(values):
        return 0.0
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
