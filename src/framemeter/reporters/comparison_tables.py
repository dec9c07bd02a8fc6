"""A comparison as sentences and tables, shared by the terminal, Markdown and the viewer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from framemeter.analysis.causes import OUTSIDE_ZONES
from framemeter.comparison.callees import CalleeChange, CalleeStatus
from framemeter.comparison.evaluation import Comparison, FindingChange, FindingStatus
from framemeter.comparison.hitches import HitchChange
from framemeter.comparison.matching import ZoneDescriptor
from framemeter.comparison.metrics import MetricComparison
from framemeter.comparison.zones import ZoneChange
from framemeter.findings.finding import Finding
from framemeter.format.schema.kinds import SiteKind
from framemeter.reporters.formatting import (
    format_cause,
    format_cause_location,
    format_count,
    format_duration,
    format_function_name,
    format_location,
    format_ms,
    format_number,
)
from framemeter.summary import Summary

MAX_ROWS = 8
# A change in the machine's speed, or a share of time off the CPU, is mentioned above these.
MIN_SPEED_CHANGE = 0.05
MIN_OFF_CPU_SHARE = 0.1
_FRAME_LABELS = {"mean": "Mean frame", "p50": "Median frame", "p95": "p95", "p99": "p99"}


class Trend(StrEnum):
    NONE = ""  # the change is not significant
    WORSE = "worse"
    BETTER = "better"
    CHANGED = "changed"


@dataclass(frozen=True)
class ComparisonRow:
    name: str
    location: str
    before: str
    after: str
    change: str
    trend: Trend = Trend.NONE
    notes: tuple[str, ...] = ()
    # The times before and after in ms, for drawing bars.
    amounts: tuple[float, float] | None = None


@dataclass(frozen=True)
class ComparisonTable:
    title: str
    rows: list[ComparisonRow]
    omitted_count: int


def format_verdict(comparison: Comparison) -> str:
    return f"{comparison.verdict.capitalize()}."


def describe_changes(comparison: Comparison) -> str:
    """Return the sentences that give the reasons for the verdict."""
    reasons = []
    if change_ms := comparison.work_change_ms:
        direction = "more" if change_ms > 0 else "less"
        reason = f"{format_duration(abs(change_ms))} {direction} work a frame"
        if before_ms := comparison.work_ms.before:
            reason += f" ({change_ms / before_ms:+.0%})"
        zones = comparison.zones.changes if comparison.zones else []
        zones = [zone for zone in zones if zone.is_significant and zone.change_ms * change_ms > 0]
        if zones and abs(zones[0].change_ms) > abs(change_ms) / 2:
            reason += f", mostly in {_describe_zone(zones[0])}"
        reasons.append(reason)
    hitches = [change for change in comparison.hitches if change.is_significant]
    for is_worse, direction in ((True, "More"), (False, "Less")):
        if causes := [change.cause for change in hitches if change.is_worse == is_worse]:
            others = f" and {format_count(len(causes) - 1, 'other cause')}" if causes[1:] else ""
            reasons.append(
                f"{direction} time lost to hitches, from {format_cause(causes[0])}{others}"
            )
    if not reasons:
        reasons.append("Work and hitches differ by no more than noise")
    return " ".join(f"{reason}." for reason in reasons)


def _describe_zone(zone: ZoneChange) -> str:
    name = _format_zone_name(zone.label)
    statuses = {callee.status for callee in zone.callees}
    # A new callee together with a removed one is a rename.
    if not statuses or {CalleeStatus.NEW, CalleeStatus.GONE} <= statuses:
        return name
    callee = zone.callees[0]
    change = f"is {callee.status}"
    if callee.status == CalleeStatus.MUTED:
        change = "got slower" if zone.change_ms > 0 else "got quicker"
    return f"{name}, where {_format_zone_name(callee.label)} {change}"


def build_tables(
    comparison: Comparison, max_rows: int = MAX_ROWS, include_unchanged: bool = False
) -> list[ComparisonTable]:
    """With `include_unchanged`, also list zones and counters with no significant change."""
    zones = comparison.zones.changes if comparison.zones else []
    rows_by_title = {
        "Zones, own time a frame": [
            _build_zone_row(zone) for zone in zones if include_unchanged or zone.is_significant
        ],
        "Hitches, time added to a run": list(map(_build_hitch_row, comparison.hitches)),
        "Findings": list(map(_build_finding_row, comparison.findings)),
        "Frames": list(_build_frame_rows(comparison)),
        "Counters, mean a frame": [
            _build_metric_row(name, metric, trend=Trend.CHANGED)
            for name, metric in comparison.counters.items()
            if include_unchanged or metric.is_significant or None in (metric.before, metric.after)
        ],
    }
    return [
        ComparisonTable(title, rows[:max_rows], len(rows[max_rows:]))
        for title, rows in rows_by_title.items()
        if rows
    ]


def list_notes(comparison: Comparison) -> list[str]:
    """Return the sentences that follow the tables: the runs' sizes, and the machine's effects."""
    before, after = comparison.before, comparison.after
    notes = [f"Before: {_describe_runs(before)}. After: {_describe_runs(after)}."]
    work, zones = comparison.work_ms, comparison.zones
    if zones and not work.is_significant and comparison.work_change_ms:
        notes.append(
            "Zones are judged against one another, so their margins are narrower than all work's."
        )
    if zones:
        shares = [
            off_cpu_ms / max(off_cpu_ms + (work_ms or 0), 1e-9)
            for off_cpu_ms, work_ms in zip(zones.off_cpu_ms, (work.before, work.after), strict=True)
        ]
        if max(shares) > MIN_OFF_CPU_SHARE:
            notes.append(
                f"The game was kept off the CPU for {shares[0]:.0%} of its working time before "
                f"and {shares[1]:.0%} after. That is in the frame times, but not in work or zones."
            )
    if zones and abs(zones.time_ratio - 1) > MIN_SPEED_CHANGE and not work.is_significant:
        has_few_runs = min(len(before), len(after)) < 3
        advice = " Three captures a side, recorded in turn, would tell." if has_few_runs else ""
        direction = "more" if zones.time_ratio > 1 else "less"
        notes.append(
            f"Most zones took about {abs(zones.time_ratio - 1):.0%} {direction} time, which a "
            f"machine alone can do, so it is left out of their changes.{advice}"
        )
    elif work.is_significant and not (zones and any(zone.is_significant for zone in zones.changes)):
        notes.append(
            "No one zone stands out. Check that both sides ran on the same kind of machine."
        )
    return notes


def _describe_runs(runs: Sequence[Summary]) -> str:
    frame_count = sum(len(run.frames) for run in runs)
    return f"{format_count(len(runs), 'capture')}, {format_count(frame_count, 'frame')}"


def _build_zone_row(zone: ZoneChange) -> ComparisonRow:
    notes = [_describe_callee(callee) for callee in zone.callees]
    call_counts = zone.calls_before, zone.calls_after
    if zone.is_significant and max(call_counts) > 1.1 * min(call_counts):
        before, after = (format_number(round(count, 2)) for count in call_counts)
        notes.append(f"Calls a frame went from {before} to {after}.")
    difference_ms = zone.after_ms - zone.before_ms
    if zone.is_significant and abs(difference_ms - zone.change_ms) > zone.margin_ms:
        change = _add_sign(format_ms(zone.change_ms))
        notes.append(f"Allowing for the other zones, it is {change} ms.")
    if zone.is_partial:
        notes.append("It changed in only part of the run. These are means over all of it.")
    return ComparisonRow(
        _format_zone_name(zone.label),
        _format_zone_location(zone.label),
        format_duration(zone.before_ms),
        format_duration(zone.after_ms),
        f"{_add_sign(format_ms(difference_ms))} ± {format_duration(zone.margin_ms)}",
        _get_trend(zone.is_significant, zone.change_ms > 0),
        tuple(notes),
        (zone.before_ms, zone.after_ms),
    )


def _describe_callee(callee: CalleeChange) -> str:
    name = _format_zone_name(callee.label)
    if location := _format_zone_location(callee.label):
        name += f" at {location}"
    if callee.status == CalleeStatus.MUTED:
        before, after = (format_ms(1000 * (ms or 0)) for ms in (callee.before_ms, callee.after_ms))
        change = f"went from {before} to {after} µs a call"
        return f"{name} {change}. It is muted, and counts in its callers."
    status = "New inside it" if callee.status == CalleeStatus.NEW else "Gone from it"
    return f"{status}: {name}, {format_duration(callee.before_ms or callee.after_ms or 0)} a frame."


def _format_zone_name(label: ZoneDescriptor) -> str:
    return OUTSIDE_ZONES if label.kind == SiteKind.ROOT else format_function_name(label.name)


def _format_zone_location(label: ZoneDescriptor) -> str:
    function = None if label.function == label.name else label.function
    return format_location(label.file, label.line, function)


def _build_hitch_row(change: HitchChange) -> ComparisonRow:
    def format_side(count: float, extra_ms: float | None) -> str:
        if extra_ms is None:
            return "none"
        return f"{format_number(round(count, 1))} × {format_duration(extra_ms)}"

    return ComparisonRow(
        format_cause(change.cause),
        format_cause_location(change.cause),
        format_side(change.before_count, change.before_ms),
        format_side(change.after_count, change.after_ms),
        f"{_add_sign(format_ms(change.added_ms))} ms",
        _get_trend(change.is_significant, change.is_worse),
    )


def _build_finding_row(change: FindingChange) -> ComparisonRow:
    def format_side(finding: Finding | None) -> str:
        return format_duration(finding.ms_per_frame) if finding else "none"

    finding, is_new = change.after or change.before, change.status == FindingStatus.NEW
    assert finding is not None
    return ComparisonRow(
        finding.id,
        format_location(finding.file, finding.line, finding.function),
        format_side(change.before),
        format_side(change.after),
        change.status,
        _get_trend(change.status != FindingStatus.REMAINS, is_new),
        (finding.message, f"Fix: {finding.fix}") if is_new else (),
    )


def _build_frame_rows(comparison: Comparison) -> Iterator[ComparisonRow]:
    work = comparison.work_ms
    trend = _get_trend(work.is_significant, (work.after or 0) > (work.before or 0))
    yield _build_metric_row("Work, all zones" if comparison.zones else "Work", work, " ms", trend)
    for statistic, metric in comparison.frame_ms.items():
        yield _build_metric_row(_FRAME_LABELS[statistic], metric, " ms")
    yield _build_metric_row("Hitches, from any cause", comparison.hitch_count)
    yield _build_metric_row("Start-up", comparison.startup_ms, " ms")


def _build_metric_row(
    name: str, metric: MetricComparison, unit: str = "", trend: Trend = Trend.NONE
) -> ComparisonRow:
    """`unit` is " ms" or empty. `trend` applies only if the change is significant."""
    format_value = format_ms if unit else format_number
    before, after = (
        "unknown" if value is None else format_value(value) + unit
        for value in (metric.before, metric.after)
    )
    change = ""
    if metric.before is not None and metric.after is not None:
        margin = "" if metric.margin is None else f" ± {format_value(metric.margin)}"
        change = _add_sign(format_value(metric.after - metric.before)) + margin + unit
    return ComparisonRow(
        name, "", before, after, change, trend if metric.is_significant else Trend.NONE
    )


def _add_sign(number: str) -> str:
    """Prefix a positive formatted `number` with "+". One that rounded to zero gets no sign."""
    magnitude = number.removeprefix("-")
    if not magnitude.strip("0."):
        return magnitude
    return number if number != magnitude else f"+{number}"


def _get_trend(is_significant: bool, is_worse: bool) -> Trend:
    return (Trend.WORSE if is_worse else Trend.BETTER) if is_significant else Trend.NONE
