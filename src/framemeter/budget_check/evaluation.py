"""Checks a capture against budgets. A value that might be too low is an error, never a pass."""

from dataclasses import dataclass, replace

import numpy as np

from framemeter.analysis.cause_groups import CauseGroup, SlowFrame, group_by_cause
from framemeter.analysis.causes import Cause, CauseKind
from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.analysis.statistics import find_hitches, summarize_distribution
from framemeter.analysis.zone_times import compute_zone_times
from framemeter.budget_check.config import (
    Budget,
    BudgetConfig,
    BudgetError,
    Metric,
    Statistic,
    suggest_names,
)
from framemeter.format import gaps
from framemeter.format.display_text import format_qualified_name
from framemeter.format.frame_rules import HITCH_FACTOR
from framemeter.format.schema.kinds import CounterKind, SiteKind
from framemeter.reader.capture import Capture
from framemeter.reader.model import FloatArray, IntArray
from framemeter.summary import Summary

MAX_ANALYZED_FRAMES = 200
MAX_LISTED_CAUSES = 5
# Spikes, or steadily slow frames, are analyzed if they have at least this share of a failure.
MIN_FAILURE_SHARE = 0.25


@dataclass(frozen=True)
class BudgetResult:
    """The fields after `passed` are set only for a failure."""

    budget: Budget
    value: float
    passed: bool
    frames_over: int | None = None
    worst_frame: int | None = None
    # The causes of spikes, and the costs of steadily slow frames.
    cause_groups: tuple[CauseGroup, ...] = ()
    costs: tuple[Cause, ...] = ()
    # True if the frames exceed the limit only because of their pacing wait.
    is_paced: bool = False


@dataclass(frozen=True)
class CheckResult:
    frame_count: int
    series: str
    budget_results: tuple[BudgetResult, ...]

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.budget_results)


def check_budgets(capture: Capture, config: BudgetConfig) -> CheckResult:
    """Check `capture` against `budgets`. Raise BudgetError if it cannot show that one is met."""
    if not config.budgets:
        raise BudgetError("there are no budgets to check")
    try:
        summary = Summary(capture, config.series)
    except LookupError as error:
        raise BudgetError(str(error)) from None
    frames = summary.frames
    zone_names = {budget.name or "" for budget in config.budgets if budget.metric == Metric.ZONE}
    sites = [site for site in capture.sites if site.kind != SiteKind.ROOT]
    site_ids = {name: [s.id for s in sites if _matches_name(s.name, name)] for name in zone_names}
    zone_ns = compute_zone_times(capture, frames, site_ids)
    _require_complete_capture(summary)
    results = []
    for budget in config.budgets:
        name = budget.name or ""
        if budget.metric == Metric.ZONE:
            _require_complete_zone(summary, name, site_ids[name], has_run=name in zone_ns)
            values = zone_ns[name] / 1e6
        elif budget.metric == Metric.COUNTER:
            values = _get_counter_values(summary, name)
        else:
            values = (frames.work_ns if budget.metric == Metric.WORK else frames.frame_ns) / 1e6
        results.append(_check_budget(summary.analyzer, budget, values))
    return CheckResult(len(frames), frames.name, tuple(results))


def _matches_name(site_name: str, budget_name: str) -> bool:
    """A budget may use the stored name, or the name that reports show."""
    return budget_name in (site_name, format_qualified_name(site_name))


def _require_complete_capture(summary: Summary) -> None:
    capture = summary.capture
    if not capture.complete or capture.info.dropped_events or capture.info.dropped_frames:
        raise BudgetError(f"only a complete capture can be checked. {summary.get_warnings()[0]}")
    if capture.unread_bytes:
        raise BudgetError(f"the capture's last {capture.unread_bytes:,} bytes cannot be read")
    if not len(summary.frames):
        raise BudgetError(
            "the capture has no frames. A frame runs from one present call or framemeter.frame() "
            "to the next, and the level must not be off."
        )
    if missing_count := int(summary.frames.number[-1]) + 1 - len(summary.frames):
        raise BudgetError(
            f"only a complete capture can be checked, and {missing_count:,} frames are missing"
        )


def _require_no_usage_errors(capture: Capture, subject: str) -> None:
    """The recorder counts usage errors, but not which zone or counter each one affected."""
    for description in capture.info.usage_error_counts:
        raise BudgetError(f"{subject} cannot be checked, since {description}")


def _require_complete_zone(summary: Summary, name: str, site_ids: list[int], has_run: bool) -> None:
    capture, frames, subject = summary.capture, summary.frames, f"the zone {name!r}"
    if capture.info.flight:
        raise BudgetError(
            f"{subject} cannot be checked: a flight recording has zones for only some frames"
        )
    for gap in gaps.iterate_level_gaps(capture.levels, 0, capture.duration_ns):
        if np.any((frames.end_ns > gap.start) & (frames.start_ns < gap.end)):
            raise BudgetError(f"{subject} cannot be checked: frames at {gap.reason} have no zones")
    if any(site_id in capture.muted_ns for site_id in site_ids):
        raise BudgetError(
            f"{subject} was muted because its calls are short or very frequent, so its time is "
            "partial. Mark it with fm.zone, which is never muted."
        )
    if not has_run:
        sites = [zone.site for zone in summary.zones if zone.site.id not in site_ids]
        names = [site.name for site in sorted(sites, key=lambda site: not site.is_user_code)]
        raise BudgetError(f"no zone {name!r} ran in any frame. {suggest_names(name, names)}")
    _require_no_usage_errors(capture, subject)


def _get_counter_values(summary: Summary, name: str) -> FloatArray:
    """Return the value in each frame, which is NaN only before a gauge was first set."""
    if name not in summary.counters:
        raise BudgetError(f"there is no counter {name!r}. {suggest_names(name, summary.counters)}")
    _require_no_usage_errors(summary.capture, f"the counter {name!r}")
    values = summary.frames.counters[name]
    is_unknown = np.isnan(values)
    first_row = int(is_unknown.argmin()) if summary.counters[name].kind == CounterKind.GAUGE else 0
    if is_unknown[first_row:].any():
        raise BudgetError(
            f"the counter {name!r} is unknown in {is_unknown.sum():,} of {len(values):,} frames"
        )
    return values


def _check_budget(analyzer: FrameAnalyzer, budget: Budget, values: FloatArray) -> BudgetResult:
    """`values` has one element per frame: a counter's value, or else a time in milliseconds."""
    frames, limit = analyzer.frames, budget.limit
    match budget.metric:
        case Metric.FRAME_COUNT:
            return BudgetResult(budget, len(frames), len(frames) >= limit)
        case Metric.HITCH_COUNT:
            value, rows = float(len(analyzer.hitch_rows)), analyzer.hitch_rows
        case Metric.FPS:
            value = 1000 / max(float(values.mean()), 1e-6)
            rows = np.flatnonzero(values * limit > 1000)
        case _:
            distribution = summarize_distribution(values[~np.isnan(values)])
            value = getattr(distribution, budget.statistic or Statistic.MAX)
            rows = np.flatnonzero(values > limit)
    passed = value >= limit if budget.is_minimum else value <= limit
    if passed or not len(rows):
        return BudgetResult(budget, value, passed)
    rows = rows[np.argsort(-values[rows], kind="stable")]
    result = BudgetResult(budget, value, False, len(rows), int(frames.number[rows[0]]))
    if budget.metric == Metric.COUNTER:
        return result
    if budget.metric == Metric.HITCH_COUNT:
        return replace(result, cause_groups=_group_spikes(analyzer, rows, values, None))
    return _analyze_failure(analyzer, result, values, rows)


def _analyze_failure(
    analyzer: FrameAnalyzer, result: BudgetResult, values_ms: FloatArray, rows: IntArray
) -> BudgetResult:
    """Add causes for the spikes among `rows`, worst first, and costs for the other rows."""
    budget, frames = result.budget, analyzer.frames
    limit_ms = 1000 / budget.limit if budget.metric == Metric.FPS else budget.limit
    # With this budget, the hitch rule finds the frames over the limit that are also local spikes.
    budget_ns = np.full(len(frames), int(limit_ms * 1e6 / HITCH_FACTOR))
    is_spike = np.isin(rows, find_hitches((values_ms * 1e6).astype(np.int64), budget_ns)[0])
    # Each frame's weight in the failure: a mean sums the excess, and a percentile counts frames.
    if budget.statistic in (None, Statistic.MEAN):
        weights = values_ms[rows] - limit_ms
    elif budget.statistic == Statistic.MAX:
        weights = np.ones(len(rows))
    else:
        weights = (values_ms[rows] >= result.value).astype(float)
    spike_share = weights[is_spike].sum() / max(weights.sum(), 1e-12)
    if spike_share >= MIN_FAILURE_SHARE or (budget.statistic == Statistic.MAX and is_spike.any()):
        groups = _group_spikes(analyzer, rows[is_spike], values_ms, budget.name)
        result = replace(result, cause_groups=groups)
    if 1 - spike_share >= MIN_FAILURE_SHARE:
        steady_rows = np.sort(rows[~is_spike])
        includes_overhead = budget.metric in (Metric.FRAME_TIME, Metric.FPS)
        busy_ms = np.median((frames.frame_ns - frames.wait_ns)[steady_rows]) / 1e6
        if includes_overhead and busy_ms <= limit_ms:
            return replace(result, is_paced=True)
        costs = analyzer.compute_costs(steady_rows, includes_overhead)
        costs = [cost for cost in costs if _is_in_zone(cost, budget.name)]
        return replace(result, costs=tuple(costs[:MAX_LISTED_CAUSES]))
    return result


def _group_spikes(
    analyzer: FrameAnalyzer, worst_rows: IntArray, values_ms: FloatArray, zone_name: str | None
) -> tuple[CauseGroup, ...]:
    """Group the first of `worst_rows` by their largest cause inside the zone `zone_name`."""
    spikes = []
    # In time order, nearby frames share their decoded zones.
    for row in sorted(worst_rows[:MAX_ANALYZED_FRAMES].tolist()):
        if causes := [
            cause for cause in analyzer.find_causes(row) if _is_in_zone(cause, zone_name)
        ]:
            spikes.append(SlowFrame(int(analyzer.frames.number[row]), values_ms[row], causes[0]))
    return tuple(group_by_cause(spikes)[:MAX_LISTED_CAUSES])


def _is_in_zone(cause: Cause, zone_name: str | None) -> bool:
    if zone_name is None or cause.kind in (CauseKind.GIL, CauseKind.UNSCHEDULED):
        return True
    return any(_matches_name(name, zone_name) for name in (cause.name, *cause.path))
