"""Formats a `FleetSummary` for the terminal and as JSON."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict

from rich.cells import cell_len
from rich.text import Text

from framemeter.fleet.aggregation import FleetSummary, GroupStatistics, RankedCause
from framemeter.format.display_text import escape_unprintable
from framemeter.reporters.formatting import format_count, format_ms
from framemeter.reporters.json.records import SCHEMA_VERSION, JsonObject, serialize_cause
from framemeter.reporters.text.layout import Cell, format_table, make_cause_cells, make_line

MAX_CAUSES = 10
MAX_LABEL_VALUES = 12
MAX_LISTED_NAMES = 3
MAX_LABEL_WIDTH = 40
_CAUSE_KEYS = ("name", "kind", "detail", "file", "line", "function", "exact", "path")
_HEADERS = ("runs", "frames", "hitches/min", "p50", "p95", "p99", "max", "work p50", "work p99")


def render_summary(summary: FleetSummary, width: int) -> Iterator[Text]:
    total = summary.total
    hitches = format_count(total.hitches, "hitch", "hitches")
    causes = format_count(len(summary.causes), "cause")
    result = f"{hitches}, from {causes}:" if total.hitches else "No hitches."
    size = f"{format_count(total.runs, 'run')}, {format_count(total.frames, 'frame')}"
    yield make_line(f"{size}, {_format_duration(total.minutes * 60_000)}. ", "bold").append(
        result if total.frames else "", "red" if total.hitches else "green"
    )
    yield from _render_causes(summary, width)
    yield Text()
    yield from _render_groups(summary)
    yield from (make_line(warning, "yellow") for warning in _list_warnings(summary))
    if summary.causes:
        hitch = summary.causes[0].worst_hitch
        command = f"framemeter report {shlex.quote(hitch.capture)} --frame {hitch.frame}"
        yield make_line(f"The first cause at its worst: {command}", "dim")


def _render_causes(summary: FleetSummary, width: int) -> Iterator[Text]:
    if not summary.causes:
        return
    rows = [[(title, "dim") for title in ("runs", "", "hitches", "lost", "worst", "cause", "")]]
    rows += [_format_cause_row(cause, summary.total.runs) for cause in summary.causes[:MAX_CAUSES]]
    yield from format_table(rows, width, numeric_columns=5)
    if omitted := summary.causes[MAX_CAUSES:]:
        hitches = format_count(sum(cause.hitch_count for cause in omitted), "hitch", "hitches")
        causes = format_count(len(omitted), "other cause")
        yield make_line(f"  and {hitches} from {causes}: see --json", "dim")


def _format_cause_row(ranked: RankedCause, total_run_count: int) -> list[Cell]:
    suffix = (
        f" and {format_count(ranked.detail_count - 1, 'other')}" if ranked.detail_count > 1 else ""
    )
    percent = 100 * ranked.run_count // total_run_count
    return [
        (f"{ranked.run_count:,}", ""),
        (f"{percent}%" if percent else "<1%", "dim"),
        (f"{ranked.hitch_count:,}", ""),
        (_format_duration(ranked.lost_ms), "red"),
        (_format_duration(ranked.worst_hitch.frame_ms), ""),
        *make_cause_cells(ranked.cause, suffix),
    ]


def _render_groups(summary: FleetSummary) -> Iterator[Text]:
    table, omissions = [("times in ms", _HEADERS), ("all runs", _format_group(summary.total))], []
    for name, groups in summary.groups_by_label.items():
        by_p99 = sorted(groups, key=lambda value: -getattr(groups[value].frame_ms, "p99", 0))
        slowest_values = set(by_p99[:MAX_LABEL_VALUES])
        table += [
            (_truncate_label(escape_unprintable(f"{name}={value}")), _format_group(group))
            for value, group in groups.items()
            if value in slowest_values
        ]
        if omitted_count := len(groups) - len(slowest_values):
            omissions.append(f"{format_count(omitted_count, 'more value')} of {name}")
    title_width = max(cell_len(title) for title, _ in table)
    rows = [
        [
            (cell, "" if index else "dim")
            for cell in (title + " " * (title_width - cell_len(title)), *cells)
        ]
        for index, (title, cells) in enumerate(table)
    ]
    yield from format_table(rows, 0, numeric_columns=len(rows[0]))
    for omission in omissions:
        yield make_line(f"  and {omission}, with no higher a p99: see --json", "dim")


def _format_group(group: GroupStatistics) -> tuple[str, ...]:
    counts = (f"{group.runs:,}", f"{group.frames:,}")
    frame, work = group.frame_ms, group.work_ms
    if frame is None or work is None:
        return (*counts, *["?"] * (len(_HEADERS) - len(counts)))
    hitch_rate = format_ms(group.hitches / group.minutes) if group.minutes else "?"
    times_ms = (frame.p50, frame.p95, frame.p99, frame.max, work.p50, work.p99)
    return (*counts, hitch_rate, *map(format_ms, times_ms))


def _list_warnings(summary: FleetSummary) -> Iterator[str]:
    if len(programs := list(summary.run_counts_by_program)) > 1:
        yield f"These are runs of {len(programs):,} programs: {_join_names(programs)}."
    if paths := summary.partial_captures:
        runs = format_count(len(paths), "partial run")
        yield f"{runs}, from a crash, a kill or lost frames: {_join_names(paths)}."
    if paths := summary.empty_captures:
        yield f"{format_count(len(paths), 'run')} with no frames: {_join_names(paths)}."
    if count := summary.duplicate_count:
        yield f"Left out {format_count(count, 'further copy', 'further copies')} of these runs."
    if count := summary.unmatched_count:
        yield f"Left out {format_count(count, 'run')} with other labels."
    if summary.skipped:
        yield f"Skipped {format_count(len(summary.skipped), 'broken file')}."


def _join_names(names: list[str]) -> str:
    omitted_count = len(names) - MAX_LISTED_NAMES
    suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return ", ".join(names[:MAX_LISTED_NAMES]) + suffix


def _truncate_label(text: str) -> str:
    half = MAX_LABEL_WIDTH // 2
    return text if len(text) <= MAX_LABEL_WIDTH else f"{text[:half]}…{text[1 - half :]}"


def _format_duration(duration_ms: float) -> str:
    for unit, unit_ms, min_ms in (("h", 3.6e6, 7.2e6), ("min", 6e4, 1.2e5), ("s", 1e3, 1e3)):
        if duration_ms >= min_ms:
            return f"{format_ms(duration_ms / unit_ms)} {unit}"
    return f"{format_ms(duration_ms)} ms"


def serialize_summary(summary: FleetSummary) -> JsonObject:
    return {
        "schema": SCHEMA_VERSION,
        **asdict(summary.total),
        "causes": [
            {
                **{
                    key: value
                    for key, value in serialize_cause(ranked.cause).items()
                    if key in _CAUSE_KEYS
                },
                "runs": ranked.run_count,
                "hitches": ranked.hitch_count,
                "lost_ms": ranked.lost_ms,
                "details": ranked.detail_count,
                "worst": asdict(ranked.worst_hitch),
            }
            for ranked in summary.causes
        ],
        "labels": {
            name: {value: asdict(group) for value, group in groups.items()}
            for name, groups in summary.groups_by_label.items()
        },
        "programs": summary.run_counts_by_program,
        "partial": summary.partial_captures,
        "empty": summary.empty_captures,
        "skipped": [{"file": str(file.path), "reason": file.reason} for file in summary.skipped],
        "repeats": summary.duplicate_count,
        "unmatched": summary.unmatched_count,
    }
