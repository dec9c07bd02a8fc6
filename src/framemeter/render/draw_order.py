"""Reorders items so that more of them share a draw call, without changing the rendered image."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate
from operator import or_

import numpy as np
from numpy.typing import NDArray

# Items are regrouped within windows of this size, which keeps the running time linear.
_WINDOW_SIZE = 4096
# Where many items overlap, only this many of the topmost below each item are checked.
_MAX_OVERLAPS_CHECKED = 12


def group_by_key(indices: Iterable[int], keys: Sequence[Hashable]) -> list[int]:
    """Returns `indices` with equal keys adjacent, and otherwise in their original order."""
    groups: dict[Hashable, list[int]] = {}
    for index in indices:
        groups.setdefault(keys[index], []).append(index)
    return [index for group in groups.values() for index in group]


def group_preserving_overlaps(
    indices: list[int], keys: Sequence[Hashable], rects: NDArray[np.float32]
) -> list[int]:
    """Like `group_by_key`, but keeps the relative order of items that overlap."""
    order: list[int] = []
    for start in range(0, len(indices), _WINDOW_SIZE):
        window = indices[start : start + _WINDOW_SIZE]
        window_keys = [keys[index] for index in window]
        if len(set(window_keys)) in (1, len(window)):
            order += window
        else:
            order += [
                window[i] for batch in _assign_batches(window_keys, rects[window]) for i in batch
            ]
    return order


def _assign_batches(keys: list[Hashable], rects: NDArray[np.float32]) -> list[list[int]]:
    """Assigns each item to the first batch of its key that precedes no item below it."""
    batches: list[list[int]] = []
    batches_by_key: dict[Hashable, list[int]] = {}
    batch_by_item: list[int] = []
    last_batch_by_item: list[int] = []
    for i, (key, overlap_mask) in enumerate(zip(keys, _compute_overlap_masks(rects), strict=True)):
        min_batch = checked_count = 0
        while overlap_mask:
            other = overlap_mask.bit_length() - 1
            checked_count += 1
            if checked_count > _MAX_OVERLAPS_CHECKED or last_batch_by_item[other] <= min_batch:
                min_batch = max(min_batch, last_batch_by_item[other])
                break
            min_batch = max(min_batch, batch_by_item[other])
            overlap_mask ^= 1 << other
        candidates = batches_by_key.setdefault(key, [])
        position = bisect_left(candidates, min_batch)
        if position == len(candidates):
            candidates.append(len(batches))
            batches.append([])
        batches[candidates[position]].append(i)
        batch_by_item.append(candidates[position])
        last_batch_by_item.append(len(batches) - 1)
    return batches


def _compute_overlap_masks(rects: NDArray[np.float32]) -> Iterator[int]:
    """Yields a bit mask for each rectangle, of the earlier rectangles that it overlaps."""
    bits = [1 << i for i in range(len(rects))]

    def get_masks_below(values: NDArray[np.float64], limits: NDArray[np.float64]) -> list[int]:
        order = values.argsort()
        prefix_masks = list(accumulate([bits[i] for i in order.tolist()], or_, initial=0))
        return [prefix_masks[count] for count in values[order].searchsorted(limits).tolist()]

    starts = rects[:, :2].astype(np.float64)
    # pygame rounds a position towards zero, which moves a negative position right or down.
    ends = np.maximum(starts, np.trunc(starts)) + rects[:, 2:]
    (lefts, tops), (rights, bottoms) = starts.T, ends.T
    side_masks = (
        get_masks_below(lefts, rights),
        get_masks_below(-rights, -lefts),
        get_masks_below(tops, bottoms),
        get_masks_below(-bottoms, -tops),
    )
    return (a & b & c & d & (bit - 1) for a, b, c, d, bit in zip(*side_masks, bits, strict=True))
