"""Decodes frame records into one table for each series."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framemeter.format import constants
from framemeter.format.schema.core import CounterRecord
from framemeter.format.schema.kinds import CounterKind
from framemeter.reader.model import BoolArray, FloatArray, Frames, IntArray
from framemeter.reader.tick_converter import TickConverter

_COLUMN_COUNT = len(constants.FRAME_COLUMNS)


class FrameBlock(NamedTuple):
    """The two tables of one record, each with a row for every frame."""

    rows: IntArray
    counter_values: FloatArray


def decode_frames(body: bytes, frame_count: int) -> FrameBlock:
    planes = np.frombuffer(body, np.uint8).reshape(-1, frame_count)
    if (
        len(planes) % 8
        or not _COLUMN_COUNT <= len(planes) // 8 <= _COLUMN_COUNT + constants.MAX_COUNTERS
    ):
        raise ValueError(f"a frame record has an invalid row size of {len(planes)} bytes")
    words = np.ascontiguousarray(planes.T)
    return FrameBlock(words.view("<i8")[:, :_COLUMN_COUNT], words.view("<f8")[:, _COLUMN_COUNT:])


def build_series(
    blocks: Sequence[FrameBlock],
    series_names: Sequence[str],
    counters: Sequence[CounterRecord],
    fixed_budget_ns: int | None,
    clock: TickConverter,
) -> dict[str, Frames]:
    rows = np.concatenate([np.empty((0, _COLUMN_COUNT), np.int64), *(rows for rows, _ in blocks)])
    # Before its first use a counter is 0, and a gauge is unknown.
    values = np.full((len(counters), len(rows)), constants.UNUSED_COUNTER)
    first_row = 0
    for _, block_values in blocks:
        block_values = block_values[:, : len(counters)]
        values[: block_values.shape[1], first_row : first_row + len(block_values)] = block_values.T
        first_row += len(block_values)
    for counter, column in zip(counters, values, strict=True):
        if counter.kind != CounterKind.GAUGE:
            column[np.isinf(column)] = 0
        column[np.isinf(column)] = np.nan

    tables = {}
    for series_id, name in enumerate(series_names):
        series_rows = np.flatnonzero(rows[:, 0] == series_id)
        raw = {
            column: rows[series_rows, index] for index, column in enumerate(constants.FRAME_COLUMNS)
        }
        restarts = raw["number"] < 0
        number = _sum_with_restarts(restarts, np.where(restarts, ~raw["number"], raw["number"] + 1))
        end = _sum_with_restarts(restarts, raw["start"] + raw["duration"])
        start_ns, end_ns = clock.convert_ticks(end - raw["duration"]), clock.convert_ticks(end)
        if np.any(raw["duration"] < 0) or np.any(np.diff(number) <= 0):
            raise ValueError("its frames are out of order")
        scale = (end_ns - start_ns) / np.maximum(raw["duration"], 1)
        wait_ns, present_ns, overhead_ns = (
            (np.clip(raw[part], 0, raw["duration"]) * scale).astype(np.int64)
            for part in ("wait", "present", "overhead")
        )
        tables[name] = Frames(
            name,
            number,
            raw["thread"],
            start_ns,
            end_ns,
            wait_ns,
            present_ns,
            overhead_ns,
            np.where(raw["cpu_us"] < 0, -1, raw["cpu_us"] * 1000),
            np.full(len(series_rows), fixed_budget_ns)
            if fixed_budget_ns
            else _fill_missing_budgets(raw["budget_ns"]),
            {counter.name: values[index, series_rows] for index, counter in enumerate(counters)},
        )
    return tables


def _sum_with_restarts(restarts: BoolArray, steps: IntArray) -> IntArray:
    """Return a cumulative sum of `steps` that restarts wherever `restarts` is true."""
    total = np.cumsum(steps)
    last_restart = np.maximum.accumulate(np.where(restarts, np.arange(len(steps)), 0))
    return total - (total - steps)[last_restart]


def _fill_missing_budgets(requested_ns: IntArray) -> IntArray:
    """Give a frame with no requested budget the previous one or, failing that, the next."""
    requested_rows = np.flatnonzero(requested_ns > 0)
    if not len(requested_rows):
        return np.full(len(requested_ns), constants.DEFAULT_BUDGET_NS)
    latest = np.maximum.accumulate(
        np.where(requested_ns > 0, np.arange(len(requested_ns)), requested_rows[0])
    )
    return requested_ns[latest]
