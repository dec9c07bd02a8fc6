"""The result of a budget check, for `framemeter check` and the pytest fixture."""

import os
import shlex
from collections.abc import Iterator

from rich.text import Text

from framemeter.budget_check.config import Budget, Metric, Statistic
from framemeter.budget_check.evaluation import BudgetResult, CheckResult
from framemeter.reporters.formatting import format_count, format_duration, format_series_suffix
from framemeter.reporters.text.layout import format_table, make_cause_cells, make_line

_TIME_METRICS = (Metric.FRAME_TIME, Metric.WORK, Metric.ZONE)


def format_check(check: CheckResult, path: str | os.PathLike[str], width: int) -> Iterator[Text]:
    """`path` is that of the capture, for the suggested `report` command."""
    results = check.budget_results
    failures = [result for result in results if not result.passed]
    series_suffix = format_series_suffix(check.series)
    frames = format_count(check.frame_count, "frame") + series_suffix
    scope = f"{format_count(len(results), 'budget')}, over {frames}."
    if failures:
        yield make_line(f"Failed {len(failures)} of {scope}", "bold red")
    else:
        yield make_line(f"Passed {scope}", "bold green")
    for result in sorted(results, key=lambda result: result.passed):
        status = ("ok    ", "green") if result.passed else ("FAIL  ", "bold red")
        yield Text.assemble(status, make_line(_describe_result(result)))
        yield from (Text("    ") + line for line in _format_causes(result, width - 4))
    if worst_frames := [each.worst_frame for each in failures if each.worst_frame is not None]:
        command = ["framemeter", "report", os.fspath(path), "--frame", str(worst_frames[0])]
        command += ["--series", check.series] if series_suffix else []
        yield make_line(f"For more: {shlex.join(command)}", "dim")


def _describe_result(result: BudgetResult) -> str:
    budget = result.budget
    unit = " ms" if budget.metric in _TIME_METRICS else ""
    if result.passed:
        relation = "at least" if budget.is_minimum else "at most"
    else:
        relation = "under the limit of" if budget.is_minimum else "over the limit of"
    value = _format_value(result.value, budget.limit)
    text = f"{_format_metric(budget)}: {value}{unit}, {relation} {budget.limit:,.12g}{unit}."
    if result.frames_over and budget.metric != Metric.HITCH_COUNT:
        text += f" Missed by {format_count(result.frames_over, 'frame')}"
        text += f", most by frame {result.worst_frame}."
    return text


def _format_metric(budget: Budget) -> str:
    label = {Metric.FRAME_TIME: "frame time", Metric.FPS: "FPS"}.get(budget.metric, budget.metric)
    if budget.name is not None:
        label += f" {budget.name}"
    statistic = "worst frame" if budget.statistic == Statistic.MAX else budget.statistic
    return f"{label}, {statistic}" if statistic else label


def _format_value(value: float, limit: float) -> str:
    """Format `value` with enough digits to show on which side of `limit` it is."""
    if float(value).is_integer():
        return f"{value:,.0f}"
    for digits in range(1 if abs(value) >= 1 else 3, 12):
        rounded = round(value, digits)
        if (rounded > limit, rounded < limit) == (value > limit, value < limit):
            return f"{value:,.{digits}f}"
    return repr(value)


def _format_causes(result: BudgetResult, width: int) -> Iterator[Text]:
    spikes = [
        [
            (format_count(len(group.frames), "time"), ""),
            (f"+{format_duration(group.cause.extra_ms)}", "red"),
            *make_cause_cells(group.cause),
            (f"worst: frame {group.worst.frame}", "dim"),
        ]
        for group in result.cause_groups
    ]
    yield from format_table(spikes, width, numeric_columns=2)
    if result.is_paced:
        yield make_line("  Frames miss it by the frame limiter's wait, which max-work leaves out.")
    elif result.costs:
        yield make_line("  Where the time goes in the frames that are steadily slow:")
        costs = [
            [(format_duration(cost.extra_ms), ""), *make_cause_cells(cost)]
            for cost in result.costs
            if cost.extra_ms >= result.costs[0].extra_ms / 100
        ]
        yield from format_table(costs, width, numeric_columns=1)
