"""Zone statistics as sums, so that those of adjacent time ranges can be merged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.analysis.zone_times import compute_outermost_ns, find_new_calls
from framemeter.format.call_tree import ROOT_PATH, CallTree, fold_direct_recursion
from framemeter.reader.model import IntArray, Zones

# Calls are binned by duration, so a quantile is accurate to one bin, which is 2.2%.
BINS_PER_OCTAVE = 32
_BIN_COUNT = 64 * BINS_PER_OCTAVE
_SITE_BITS = 20
# Beyond this depth, a call's time is attributed to its caller's path.
MAX_PATH_DEPTH = 64


@dataclass(frozen=True, slots=True)
class GroupedSums:
    """`columns[c, i]` is the sum of column `c` for `keys[i]`. The keys are sorted."""

    keys: NDArray[np.int32]
    columns: NDArray[Any]


@dataclass(frozen=True, slots=True)
class ZoneSums:
    by_site: GroupedSums  # call count, total ns and self ns
    by_path: GroupedSums  # self ns
    by_duration: GroupedSums  # call count and total ns, by site and duration bin

    def compute_quantiles_ns(self, site: int, fractions: Sequence[float]) -> list[int]:
        """Return nearest-rank quantiles of the finished calls, or [] if there are none."""
        bounds = (site * _BIN_COUNT, (site + 1) * _BIN_COUNT)
        first, stop = np.searchsorted(self.by_duration.keys, bounds)
        if first == stop:
            return []
        call_counts, total_ns = self.by_duration.columns[:, first:stop].astype(np.float64)
        ranks = np.cumsum(call_counts)
        bins = np.searchsorted(ranks, np.array(fractions) * ranks[-1])
        return [round(mean_ns) for mean_ns in (total_ns[bins] / call_counts[bins]).tolist()]


def sum_zones(zones: Zones, call_tree: CallTree[int]) -> ZoneSums:
    is_finished = ~zones.unfinished
    start_ns = np.concatenate(
        (zones.carried_start_ns, zones.start_ns[len(zones.carried_start_ns) :])
    )
    duration_ns = (zones.end_ns - start_ns)[is_finished]
    bins = (np.log2(np.maximum(duration_ns, 1)) * BINS_PER_OCTAVE).astype(np.int64)
    bin_keys = zones.site[is_finished] * _BIN_COUNT + bins
    return ZoneSums(
        _sum_by_key(
            zones.site, (find_new_calls(zones), compute_outermost_ns(zones), zones.self_ns)
        ),
        _sum_by_key(_resolve_paths(zones, call_tree), (zones.self_ns,)),
        _sum_by_key(bin_keys, (np.ones(len(bins)), duration_ns), np.float32),
    )


def merge_sums(parts: Sequence[ZoneSums]) -> ZoneSums:
    if not parts:
        return ZoneSums(*(GroupedSums(np.empty(0, np.int32), np.empty((n, 0))) for n in (3, 1, 2)))
    return ZoneSums(
        _merge_groups([part.by_site for part in parts]),
        _merge_groups([part.by_path for part in parts]),
        _merge_groups([part.by_duration for part in parts]),
    )


def _sum_by_key(
    keys: NDArray[Any], columns: Sequence[NDArray[Any]], dtype: Any = float
) -> GroupedSums:
    unique_keys, inverse = np.unique(keys.astype(np.int32), return_inverse=True)
    sums = [np.bincount(inverse, column, len(unique_keys)) for column in columns]
    return GroupedSums(unique_keys, np.array(sums, dtype))


def _merge_groups(parts: Sequence[GroupedSums]) -> GroupedSums:
    columns = np.concatenate([part.columns for part in parts], axis=1)
    return _sum_by_key(np.concatenate([part.keys for part in parts]), list(columns), columns.dtype)


def _resolve_paths(zones: Zones, call_tree: CallTree[int]) -> IntArray:
    """Return each zone's path, with one tree lookup per distinct caller and site at each depth."""
    paths = np.full(len(zones) + 1, ROOT_PATH, np.int64)  # a parent of -1 selects the extra entry
    order = np.argsort(zones.depth.astype(np.uint16), kind="stable")
    for depth, rows in enumerate(np.split(order, np.cumsum(np.bincount(zones.depth))[:-1])):
        parents = paths[zones.parent[rows]]
        if depth >= MAX_PATH_DEPTH:
            paths[rows] = parents
            continue
        keys, inverse = np.unique(parents << _SITE_BITS | zones.site[rows], return_inverse=True)
        unique_paths = [
            call_tree.resolve_call(*divmod(key, 1 << _SITE_BITS), [fold_direct_recursion])
            for key in keys.tolist()
        ]
        paths[rows] = np.array(unique_paths, np.int64)[inverse]
    return paths[:-1]
