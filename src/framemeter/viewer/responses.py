"""The JSON responses of the viewer's API. static/responses.d.ts is generated from these types.

A response with `pending` set ran out of time, and repeating its request continues the work.
"""

from typing import Any, Literal, TypedDict

from framemeter.reporters.comparison_tables import ComparisonTable
from framemeter.reporters.json.records import (
    CauseJson,
    FindingJson,
    FrameStatisticsJson,
    TreeRowJson,
)


class PackedColumn(TypedDict):
    width: int  # bytes per value: 4 for uint32, 8 for float64
    data: str


class SiteInfo(TypedDict):
    name: str
    kind: str
    location: str
    is_user_code: bool


class SeriesInfo(TypedDict):
    name: str
    frame_count: int


class ThreadInfo(TypedDict):
    id: int
    name: str


class CaptureState(TypedDict):
    epoch: int
    file: str
    program: str
    engine: str
    run_id: str
    is_live: bool
    duration_ns: int
    levels: list[str]
    warnings: list[str]
    main_series: int
    series: list[SeriesInfo]
    threads: list[ThreadInfo]
    first_site: int
    sites: list[SiteInfo]  # from `first_site` on
    embedded_rows: list[int] | None  # the frames whose details an exported page contains


class WaitingState(TypedDict):
    waiting_reason: str | None  # None if the recording is just starting


class PackedCounter(TypedDict):
    name: str
    values: PackedColumn


class FramesResponse(TypedDict):
    first_row: int
    unit_ns: int
    thread: int | None
    statistics: FrameStatisticsJson | None
    columns: dict[str, PackedColumn]
    counters: list[PackedCounter]


class SourceSnippet(TypedDict):
    first_line: int
    line: int
    lines: list[str]


class MissingSource(TypedDict):
    reason: str


class CauseInfo(CauseJson):
    label: str
    location: str
    group_key: str  # equal for the causes of hitches that are grouped together
    site: int | None
    source: SourceSnippet | MissingSource | None


class CostInfo(CauseInfo):
    fraction: float


class TreeRowInfo(TreeRowJson):
    label: str
    site: int | None


class FrameTimes(TypedDict):
    frame_ms: float
    work_ms: float
    present_ms: float
    wait_ms: float


class CounterValue(TypedDict):
    name: str
    value: float | None
    typical_value: float | None


class FrameDetail(TypedDict):
    row: int
    is_hitch: bool
    times: FrameTimes
    typical_times: FrameTimes | None
    unrecorded_ms: float
    causes: list[CauseInfo]
    tree: list[TreeRowInfo]
    omitted_path_count: int
    counters: list[CounterValue]
    notes: list[str]


class RangeDetail(TypedDict):
    statistics: FrameStatisticsJson | None
    costs: list[CostInfo]


class HitchGroupInfo(TypedDict):
    cause: CauseInfo
    hitch_count: int
    other_detail_count: int
    worst_frame: int
    frame_numbers: list[int]


class SustainedInfo(TypedDict):
    frame_count: int
    fraction: float
    work_ms: float
    budget_ms: float
    costs: list[CostInfo]


class CounterRow(TypedDict):
    name: str
    mean: str
    min: str
    max: str
    last: str


class Overview(TypedDict):
    pending: bool
    analyzed_count: int
    groups: list[HitchGroupInfo]
    omitted_group_count: int
    sustained: SustainedInfo | None
    typical_costs: list[CostInfo]
    counters: list[CounterRow]
    simulation: list[tuple[str, str]]  # labels and formatted values
    startup_ms: float | None
    notes: list[str]


class FindingInfo(FindingJson):
    location: str
    site: int | None
    source: SourceSnippet | MissingSource | None


class FindingsResponse(TypedDict):
    findings: list[FindingInfo]
    omitted_count: int


class IndexProgress(TypedDict):
    pending: bool
    progress: float


class LaneStart(TypedDict):
    lane: int
    first_row: int
    start_ns: int


class TimelineGap(TypedDict):
    start_ns: int
    end_ns: int
    reason: str


class PackedTrack(TypedDict):
    thread: int
    lanes: list[LaneStart]
    columns: dict[str, PackedColumn]
    texts: dict[int, str]  # by row
    gaps: list[TimelineGap]


class TimelineResponse(TypedDict):
    pending: bool
    bucket_ns: int
    tracks: list[PackedTrack]


class ZoneRow(TypedDict):
    site: int
    calls: int
    total_ns: int
    self_ns: int
    median_ns: int | None
    p99_ns: int | None
    is_muted: bool


class FlameNode(TypedDict):
    depth: int
    site: int
    total_ns: int
    self_ns: int


class ZoneStatistics(TypedDict):
    span_ns: int
    missing_ns: int
    muted_count: int
    zones: list[ZoneRow]
    omitted_count: int
    flame_nodes: list[FlameNode]  # depth first and longest first


class PendingResponse(TypedDict):
    pending: Literal[True]


class ZoneTimes(TypedDict):
    first_row: int
    times_ns: PackedColumn


class ZoneCall(TypedDict):
    thread: int
    site: int
    start_ns: int
    end_ns: int


class SearchResponse(TypedDict):
    pending: bool
    call: ZoneCall | None


class ChartedRun(TypedDict):
    file: str
    series: int
    frames: FramesResponse


class ComparisonResponse(TypedDict):
    verdict: str
    title: str
    reason: str
    before: list[ChartedRun]
    after: list[ChartedRun]
    tables: list[ComparisonTable]
    notes: list[str]
    warnings: list[str]


class EmbeddedZones(TypedDict):
    from_ns: int
    to_ns: int
    tracks: list[PackedTrack]


class EmbeddedData(TypedDict):
    """The data in an exported page. A key of `responses` is an endpoint and its arguments."""

    responses: dict[str, Any]
    zones: list[EmbeddedZones]
