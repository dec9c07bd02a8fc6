"""Runs the fleet's queries: the ranked causes of hitches, and frame times by label."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from framemeter.analysis.causes import Cause
from framemeter.analysis.statistics import DistributionSummary
from framemeter.exporters.batch import SkippedFile
from framemeter.exporters.tables import RunRow
from framemeter.fleet import queries
from framemeter.fleet.engines import SqlEngine
from framemeter.fleet.staging import GroupKey, StagedRuns

QUERY_COUNT = 8


@dataclass(frozen=True)
class WorstHitch:
    """The field names are JSON keys."""

    capture: str
    run: str
    frame: int
    frame_ms: float


@dataclass(frozen=True)
class RankedCause:
    """`cause` is the worst hitch's. `lost_ms` is the hitches' total excess over typical frames."""

    cause: Cause
    run_count: int
    hitch_count: int
    lost_ms: float
    detail_count: int
    worst_hitch: WorstHitch


@dataclass(frozen=True)
class GroupStatistics:
    """The pooled frames of a group of runs. The field names are JSON keys."""

    runs: int
    frames: int
    minutes: float
    hitches: int
    frame_ms: DistributionSummary | None  # None if there are no frames
    work_ms: DistributionSummary | None


@dataclass(frozen=True)
class FleetSummary:
    total: GroupStatistics
    groups_by_label: dict[str, dict[str, GroupStatistics]]
    causes: list[RankedCause]
    run_counts_by_program: dict[str, int]
    partial_captures: list[str]  # included in the statistics, with the frames that they have
    empty_captures: list[str]
    skipped: list[SkippedFile]
    duplicate_count: int
    unmatched_count: int


def summarize_fleet(
    staged: StagedRuns, engine: SqlEngine, on_query: Callable[[], object]
) -> FleetSummary:
    """Query the staged tables, and call `on_query` after each query."""

    def run_query(sql: str) -> list[dict[str, Any]]:
        rows = engine.run_query(sql)
        on_query()
        return rows

    totals = {row["group_id"]: row for row in run_query(queries.TOTALS)}
    distributions: dict[tuple[str, int], DistributionSummary] = {}
    for column in ("frame_ms", "work_ms"):
        query = queries.build_percentile_query(column)
        for name, sql in query.temporary_tables.items():
            run_query(f"{engine.materialize_statement} {name} AS {sql}")
        percentiles_ms = {(row["group_id"], row["pct"]): row["ms"] for row in run_query(query.sql)}
        for group_id, total in totals.items():
            p50, p95, p99 = (percentiles_ms[group_id, pct] for pct in queries.PERCENTILES)
            values_ms = (total[column] / total["frames"], p50, p95, p99, total[f"max_{column}"])
            # Rounded to nanoseconds, since further digits depend on the order of summation.
            distributions[column, group_id] = DistributionSummary(
                *(round(ms, 6) for ms in values_ms)
            )

    runs = list(staged.runs.values())
    run_counts: Counter[GroupKey] = Counter()
    hitch_counts: Counter[GroupKey] = Counter()
    for run in runs:
        for key in (None, *run.labels.items()):
            run_counts[key] += 1
            hitch_counts[key] += run.hitches
    groups = {
        key: GroupStatistics(
            run_counts[key],
            totals[group_id]["frames"] if group_id in totals else 0,
            round(totals[group_id]["frame_ms"] / 60_000, 6) if group_id in totals else 0,
            hitch_counts[key],
            distributions.get(("frame_ms", group_id)),
            distributions.get(("work_ms", group_id)),
        )
        for group_id, key in enumerate(staged.groups)
    }
    groups_by_label: dict[str, dict[str, GroupStatistics]] = {}
    for name, value in sorted(filter(None, groups), key=_get_natural_sort_key):
        groups_by_label.setdefault(name, {})[value] = groups[name, value]
    return FleetSummary(
        groups[None],
        groups_by_label,
        [_build_ranked_cause(row, staged.runs[row["run"]]) for row in run_query(queries.CAUSES)],
        dict(Counter(run.program or "unknown" for run in runs).most_common()),
        [run.capture for run in runs if not run.complete or run.missing_frames],
        [run.capture for run in runs if not run.frames],
        staged.skipped,
        staged.duplicate_count,
        staged.unmatched_count,
    )


def _build_ranked_cause(row: dict[str, Any], run: RunRow) -> RankedCause:
    cause = Cause(
        row["kind"],
        row["name"],
        row["extra_ms"] or 0,
        detail=row["detail"],
        file=row["file"],
        line=row["line"],
        function=row["function"],
        exact=row["exact"],
        path=tuple(row["path"]),
    )
    return RankedCause(
        cause,
        row["runs"],
        row["hitches"],
        row["total_lost_ns"] / 1e6,
        row["details"],
        WorstHitch(run.capture, run.run, row["frame"], row["frame_ms"]),
    )


def _get_natural_sort_key(label: tuple[str, str]) -> tuple[str, list[tuple[str, int]], str]:
    """Compare digits numerically, so that build 9 sorts before build 10."""
    name, value = label
    parts = re.findall(r"(\D*)(\d{0,18})", value)
    return name, [(text, int(digits or -1)) for text, digits in parts], value
