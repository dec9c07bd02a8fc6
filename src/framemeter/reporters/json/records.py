"""Serializes the records that the report, `check`, `compare`, `fleet` and the viewer share.

These keys are public. A field that is added to a record is not output until it is listed here.
"""

from dataclasses import asdict
from typing import Any, TypedDict, cast

from framemeter.analysis.causes import Cause
from framemeter.analysis.frame_analyzer import TreeRow
from framemeter.analysis.statistics import FrameStatistics
from framemeter.findings.finding import Finding

SCHEMA_VERSION = 1

type JsonObject = dict[str, object]


class CallJson(TypedDict):
    name: str
    kind: str
    detail: str | None
    file: str | None
    line: int | None
    function: str | None
    exact: bool
    calls: int | None


class CauseJson(CallJson):
    path: list[str]
    extra_ms: float


class CostJson(CallJson):
    path: list[str]
    ms_per_frame: float
    holds_muted: bool


class TreeRowJson(CallJson):
    depth: int
    total_ms: float
    self_ms: float
    typical_ms: float | None
    muted: bool


class FindingJson(TypedDict):
    id: str
    file: str | None
    line: int | None
    function: str | None
    ms_per_frame: float | None
    message: str
    evidence: str
    fix: str
    pause_ms: float | None
    grows: bool


class DistributionJson(TypedDict):
    mean: float
    p50: float
    p95: float
    p99: float
    max: float


class FrameStatisticsJson(TypedDict):
    count: int
    fps: float
    low_1pct_fps: float
    budget_ms: float
    frame_ms: DistributionJson
    work_ms: DistributionJson
    present_ms: DistributionJson
    wait_ms: DistributionJson


def _copy_fields(json_type: type, source: object, **overrides: object) -> Any:
    """Return a `json_type` whose values are `overrides`, or else the attributes of `source`."""
    keys = json_type.__annotations__
    return {key: overrides[key] if key in overrides else getattr(source, key) for key in keys}


def serialize_cause(cause: Cause) -> CauseJson:
    return cast(CauseJson, _copy_fields(CauseJson, cause, path=list(cause.path)))


def serialize_cost(cost: Cause) -> CostJson:
    """Serialize a cause whose `extra_ms` is its mean time per frame."""
    fields = _copy_fields(CostJson, cost, path=list(cost.path), ms_per_frame=cost.extra_ms)
    return cast(CostJson, fields)


def serialize_tree_row(row: TreeRow) -> TreeRowJson:
    """Serialize a row below the root. The root's children have depth 0."""
    call = _copy_fields(CallJson, row.cause)
    fields = _copy_fields(TreeRowJson, row, **call, depth=row.depth - 1, self_ms=row.self_ms)
    return cast(TreeRowJson, fields)


def serialize_finding(finding: Finding) -> FindingJson:
    return cast(FindingJson, _copy_fields(FindingJson, finding))


def serialize_frame_statistics(statistics: FrameStatistics) -> FrameStatisticsJson:
    return cast(FrameStatisticsJson, asdict(statistics))
