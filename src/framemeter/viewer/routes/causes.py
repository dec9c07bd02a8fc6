"""Adds the page's display fields to the report's JSON for causes and costs."""

import re
from dataclasses import replace

from framemeter.analysis.causes import Cause
from framemeter.format.schema.kinds import SiteKind
from framemeter.reporters.formatting import format_cause, format_cause_location
from framemeter.reporters.json.records import serialize_cause
from framemeter.viewer.responses import CauseInfo, CostInfo, MissingSource, SourceSnippet

MAX_COSTS = 8
MIN_COST_FRACTION = 0.01
DETAIL_WIDTH = 40
_ABSOLUTE_DIRECTORY = re.compile(r"^(?:~?/|[A-Za-z]:|\\\\).*(?=[/\\])")


def describe_cause(cause: Cause, source: SourceSnippet | MissingSource | None = None) -> CauseInfo:
    return {
        **serialize_cause(cause),
        "label": format_label(cause),
        "location": format_cause_location(cause),
        "group_key": ascii(cause.group_key),
        "site": cause.site,
        "source": source,
    }


def describe_costs(costs: list[Cause]) -> list[CostInfo]:
    total_ms = sum(cost.extra_ms for cost in costs)
    return [
        {**describe_cause(cost), "fraction": cost.extra_ms / total_ms}
        for cost in select_major_costs(costs)
    ]


def select_major_costs(costs: list[Cause]) -> list[Cause]:
    min_ms = MIN_COST_FRACTION * sum(cost.extra_ms for cost in costs)
    return [cost for cost in costs[:MAX_COSTS] if cost.extra_ms >= min_ms]


def format_label(cause: Cause) -> str:
    """Shorten an absolute path to its file name. The page shows the full path in a tooltip."""
    if cause.kind == SiteKind.LOAD and cause.detail:
        cause = replace(cause, detail=_ABSOLUTE_DIRECTORY.sub("…", cause.detail))
    return format_cause(cause, DETAIL_WIDTH)
