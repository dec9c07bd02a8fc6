"""Packs rectangles onto pages.

rectangle-packer finds the smallest bounding box for a set of rectangles in cubic time. It is
therefore given a few rectangles at a time, and the resulting boxes are arranged in rows.
"""

from bisect import bisect_left
from itertools import islice
from math import isqrt, prod

import rpack  # type: ignore[import-untyped]

type Size = tuple[int, int]
type Positions = dict[int, tuple[int, int]]  # x and y, keyed by the rectangle's index

_MAX_SINGLE_BOX_COUNT = 48
_RECTANGLES_PER_BOX = 8


def pack_rectangles(sizes: list[Size], max_side: int) -> list[Positions]:
    """Returns the positions on each page. No size may exceed `max_side` in either dimension."""
    remaining = sorted(range(len(sizes)), key=lambda index: (-sizes[index][1], -sizes[index][0]))
    pages = []
    while remaining:
        pages.append(page := _pack_page(sizes, remaining, max_side))
        remaining = [index for index in remaining if index not in page]
    return pages


def _pack_page(sizes: list[Size], remaining: list[int], max_side: int) -> Positions:
    area = sum(sizes[index][0] * sizes[index][1] for index in remaining)
    if area <= max_side * max_side:
        # Make the last page small and approximately square.
        min_width = max(isqrt(area), *(sizes[index][0] for index in remaining))
        widths = sorted(
            {min(max_side, min_width * percent // 100) for percent in (100, 110, 125, 150)}
        )
        layouts = [_pack_rows(sizes, remaining, width, max_side) for width in widths]
        if len(remaining) <= _MAX_SINGLE_BOX_COUNT:
            layouts.append(_pack_box(sizes, remaining, widths[-1], max_side))
        if complete_layouts := [
            positions for positions in layouts if len(positions) == len(remaining)
        ]:
            return min(
                complete_layouts, key=lambda positions: prod(get_bounding_size(sizes, positions))
            )
    return _pack_rows(sizes, remaining, max_side, max_side)


def _pack_box(sizes: list[Size], indices: list[int], width: int, height: int) -> Positions:
    """Returns positions for all of `indices`, or an empty result if they do not all fit."""
    try:
        return dict(
            zip(
                indices, rpack.pack([sizes[index] for index in indices], width, height), strict=True
            )
        )
    except rpack.PackingImpossibleError:
        return {}


def _pack_rows(sizes: list[Size], tallest_first: list[int], width: int, height: int) -> Positions:
    """Returns positions for the rectangles that fit.

    Each box splits its free area into one to its right and one below it.
    """
    remaining = list(tallest_first)
    positions: Positions = {}
    free_areas = [(0, 0, width, height)]
    while free_areas:
        x, y, width, height = free_areas.pop()
        start = bisect_left(remaining, -height, key=lambda index: -sizes[index][1])
        fitting = (
            rank for rank in range(start, len(remaining)) if sizes[remaining[rank]][0] <= width
        )
        selected = list(islice(fitting, _RECTANGLES_PER_BOX))
        if not selected:
            continue
        row_height = sizes[remaining[selected[0]]][1]
        # Rectangles that are shorter than the row but too tall to stack would leave unusable gaps.
        selected = [
            rank
            for rank in selected
            if not row_height / 2 < sizes[remaining[rank]][1] < row_height * 0.9
        ]
        while not (
            box := _pack_box(sizes, [remaining[rank] for rank in selected], width, row_height)
        ):
            selected.pop()
        for rank in reversed(selected):
            del remaining[rank]
        positions |= {index: (x + left, y + top) for index, (left, top) in box.items()}
        box_width, _ = get_bounding_size(sizes, box)
        free_areas += [
            (x, y + row_height, width, height - row_height),
            (x + box_width, y, width - box_width, row_height),
        ]
    return positions


def get_bounding_size(sizes: list[Size], positions: Positions) -> Size:
    width, height = rpack.bbox_size([sizes[index] for index in positions], list(positions.values()))
    return width, height
