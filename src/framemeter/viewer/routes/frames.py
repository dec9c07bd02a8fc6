"""The endpoints for frame times, and for the details of one frame or a range of frames."""

import math
from statistics import median_low

import numpy as np

from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.analysis.statistics import compute_frame_statistics
from framemeter.format.frame_rules import compute_work
from framemeter.reader.model import Frames
from framemeter.reporters import graphics
from framemeter.reporters.json.records import serialize_frame_statistics, serialize_tree_row
from framemeter.summary import Summary
from framemeter.viewer import responses
from framemeter.viewer.encoding import SERVER_COMPRESSION_LEVEL, pack_column
from framemeter.viewer.routes import causes
from framemeter.viewer.routes.context import RequestContext

MAX_TREE_ROWS = 400


def get_frames(context: RequestContext, first_row: int) -> responses.FramesResponse:
    rows = context.get_ready_rows(first_row)
    response = pack_frames(context.summary, rows, 1, SERVER_COMPRESSION_LEVEL)
    response["counters"] = pack_counters(context.summary, rows, SERVER_COMPRESSION_LEVEL)
    return response


def pack_frames(
    summary: Summary, rows: range, unit_ns: int, compression_level: int
) -> responses.FramesResponse:
    """Pack `rows` in multiples of `unit_ns`, without their counters."""
    frames, statistics = summary.frames, summary.statistics
    hitch_rows = summary.analyzer.hitch_rows
    selection = slice(rows.start, rows.stop)
    # Rounding the boundaries, and not the durations, keeps the error from accumulating.
    start, end, work, overhead, present = (
        (column[selection] + unit_ns // 2) // unit_ns
        for column in (
            frames.start_ns,
            frames.end_ns,
            frames.work_ns,
            frames.overhead_ns,
            frames.present_ns,
        )
    )
    columns = {
        "number_delta": np.diff(frames.number[selection], prepend=0),
        "gap": start - np.concatenate(([0], end))[:-1],
        "duration": end - start,
        "work": np.clip(work, 0, end - start),
        "overhead": overhead,
        "present": present,
        "budget_ns": frames.budget_ns[selection],
        "hitch_rows": hitch_rows[hitch_rows < rows.stop],
    }
    return {
        "first_row": rows.start,
        "unit_ns": unit_ns,
        "thread": int(frames.thread[-1]) if len(frames) else None,
        "statistics": serialize_frame_statistics(statistics) if statistics else None,
        "columns": {
            name: pack_column(values, compression_level) for name, values in columns.items()
        },
        "counters": [],
    }


def pack_counters(
    summary: Summary, rows: range, compression_level: int
) -> list[responses.PackedCounter]:
    return [
        {"name": name, "values": pack_column(values[rows.start : rows.stop], compression_level)}
        for name, values in summary.frames.counters.items()
    ]


def get_frame_detail(context: RequestContext, row: int) -> responses.FrameDetail:
    """Return a hitch's causes or another frame's costs, beside a typical frame."""
    summary = context.summary
    frames, analyzer, sites = summary.frames, summary.analyzer, summary.capture.sites
    if not 0 <= row < len(frames):
        raise LookupError(f"row {row} is not one of the {len(frames):,} rows")
    is_hitch = bool(row in analyzer.hitch_rows)
    frame_causes = (
        analyzer.find_causes(row)
        if is_hitch
        else causes.select_major_costs(analyzer.compute_costs(np.array([row])))
    )
    typical_row = _find_typical_row(analyzer, row)
    full_tree = tree = analyzer.build_call_tree(row)[1:]
    if len(tree) > MAX_TREE_ROWS:
        # No path is longer than its parent, so a threshold on time keeps every ancestor.
        threshold_ms = sorted((path.total_ms for path in tree), reverse=True)[MAX_TREE_ROWS]
        tree = [path for path in tree if path.total_ms > threshold_ms]
    return {
        "row": row,
        "is_hitch": is_hitch,
        "times": _get_frame_times(frames, row),
        "typical_times": None if typical_row is None else _get_frame_times(frames, typical_row),
        "unrecorded_ms": analyzer.get_profile(row).unrecorded_ns / 1e6,
        "causes": [
            causes.describe_cause(
                cause,
                None
                if cause.location_site is None
                else context.snippets.get_snippet(sites[cause.location_site]),
            )
            for cause in frame_causes
        ],
        "tree": [
            {
                **serialize_tree_row(path),
                "label": causes.format_label(path.cause),
                "site": path.cause.site,
            }
            for path in tree
        ],
        "omitted_path_count": len(full_tree) - len(tree),
        "counters": [
            {
                "name": name,
                "value": to_finite(values[row]),
                "typical_value": None if typical_row is None else to_finite(values[typical_row]),
            }
            for name, values in frames.counters.items()
        ],
        "notes": graphics.describe_graphics(summary, row),
    }


def _find_typical_row(analyzer: FrameAnalyzer, row: int) -> int | None:
    """Return the normal frame near `row` that has the median duration."""
    frames, normal_rows = analyzer.frames, analyzer.normal_rows
    # Even if no normal frame has zones, its times can still be compared.
    index = int(np.searchsorted(normal_rows, row))
    rows = analyzer.find_baseline_rows(row) or normal_rows[max(index - 3, 0) : index + 3].tolist()
    durations = [(int(frames.end_ns[other] - frames.start_ns[other]), other) for other in rows]
    return median_low(durations)[1] if durations else None


def _get_frame_times(frames: Frames, row: int) -> responses.FrameTimes:
    frame_ns, wait_ns = int(frames.end_ns[row] - frames.start_ns[row]), int(frames.wait_ns[row])
    return {
        "frame_ms": frame_ns / 1e6,
        "work_ms": compute_work(frame_ns, wait_ns, int(frames.overhead_ns[row])) / 1e6,
        "present_ms": int(frames.present_ns[row]) / 1e6,
        "wait_ms": wait_ns / 1e6,
    }


def get_range_detail(context: RequestContext, span: str) -> responses.RangeDetail:
    summary, rows = context.summary, context.parse_rows(span)
    statistics = compute_frame_statistics(summary.frames, slice(rows.start, rows.stop))
    return {
        "statistics": serialize_frame_statistics(statistics) if statistics else None,
        "costs": causes.describe_costs(
            summary.analyzer.compute_costs(np.arange(rows.start, rows.stop))
        ),
    }


def to_finite(value: float | None) -> float | None:
    """Convert NaN and infinity, which JSON lacks, to None."""
    return float(value) if value is not None and math.isfinite(value) else None
