"""The terminal report of one frame, with its call tree beside a typical frame's times."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from framemeter.analysis.frame_analyzer import TreeRow
from framemeter.reporters import graphics
from framemeter.reporters.formatting import (
    format_cause,
    format_cause_location,
    format_count,
    format_duration,
    format_location,
    format_ms,
)
from framemeter.reporters.text.layout import Cell, format_table, make_line, print_lines
from framemeter.summary import Summary

MAX_ROWS = 40
MAX_INDENT = 16
MAX_INFO_EVENTS = 8
_DETAIL_WIDTH = 200


def print_frame(summary: Summary, row: int, console: Console) -> None:
    lines = list(_format_frame(summary, row, console.width))
    print_lines(console, lines, summary.get_warnings())


def _format_frame(summary: Summary, row: int, width: int) -> Iterator[Text]:
    frames, analyzer = summary.frames, summary.analyzer
    frame_ms, is_hitch = frames.frame_ns[row] / 1e6, row in analyzer.hitch_rows
    yield Text(
        f"Frame {frames.number[row]}: {format_duration(frame_ms)}, of which "
        f"{format_duration(frames.work_ns[row] / 1e6)} work. "
        f"Budget {format_duration(frames.budget_ns[row] / 1e6)}. ",
        "bold",
    ).append("A hitch, from:" if is_hitch else "Not a hitch.", "red" if is_hitch else "green")
    if is_hitch:
        causes = [
            [
                (f"+{format_duration(cause.extra_ms)}", "red"),
                (format_cause(cause, _DETAIL_WIDTH), "bold"),
                (format_cause_location(cause), "cyan"),
            ]
            for cause in analyzer.find_causes(row)
        ]
        yield from format_table(causes, width, numeric_columns=1)
    yield from _format_tree(analyzer.build_call_tree(row), frame_ms, width)
    profile = analyzer.get_profile(row)
    if profile.unrecorded_ns > 1000:
        unrecorded = format_duration(profile.unrecorded_ns / 1e6)
        yield make_line(f"No zones for {unrecorded} of this frame.", "yellow")
    marks = [
        mark for segment in profile.segments for mark in segment.zones.instant_events if mark.text
    ]
    for mark in marks[:MAX_INFO_EVENTS]:
        offset = format_duration((mark.time_ns - frames.start_ns[row]) / 1e6)
        yield make_line(f"Info at {offset}: {mark.text}")
    yield from map(make_line, graphics.describe_graphics(summary, row))


def _format_tree(tree: list[TreeRow], frame_ms: float, width: int) -> Iterator[Text]:
    root, *paths = tree
    # A path is never longer than its parent, so a minimum duration keeps the tree connected.
    durations_ms = sorted((path.total_ms for path in tree), reverse=True)
    min_ms = max(frame_ms / 1000, *durations_ms[MAX_ROWS : MAX_ROWS + 1], 0)
    visible = [path for path in paths if path.total_ms > min_ms][:MAX_ROWS]
    if root.self_ms > min_ms:
        visible.append(replace(root, depth=1, total_ms=root.self_ms, typical_ms=None, muted=False))
    if visible:
        header = [(title, "dim") for title in ("ms", "typical", "own", "calls", "zone")]
        rows = [header, *(_make_cells(path, frame_ms) for path in visible)]
        yield Text()
        yield from format_table(rows, width, numeric_columns=4)
    if (omitted_count := len(paths) - len(visible)) > 0:
        omitted = format_count(omitted_count, "path")
        yield make_line(f"  and {omitted} of {format_duration(min_ms)} or less", "dim")


def _make_cells(path: TreeRow, frame_ms: float) -> list[Cell]:
    cause = path.cause
    is_slower = path.typical_ms is not None and cause.extra_ms > frame_ms / 10
    label = "  " * min(path.depth - 1, MAX_INDENT) + format_cause(cause)
    label += " (muted: partial)" if path.muted else ""
    label += f"  {format_location(cause.file, cause.line)}" if cause.file else ""
    return [
        (format_ms(path.total_ms), "red" if is_slower else ""),
        ("?" if path.typical_ms is None else format_ms(path.typical_ms), "dim"),
        (format_ms(path.self_ms), ""),
        ("" if cause.calls is None else f"{cause.calls:,}{'+' if path.muted else ''}", "dim"),
        (label, "bold" if is_slower else ""),
    ]
