"""The metadata records of graphics counters, timers, tools and detectors."""

from enum import StrEnum
from typing import Annotated

from framemeter.format.graphics_counters import BATCH_END_COUNTERS
from framemeter.format.schema.codec import (
    ArrayRecord,
    MalformedRecordError,
    MergedRecord,
    ObjectRecord,
    SiteId,
    Stored,
    define_record,
)


class GraphicsRecord(MergedRecord):
    """A part of the `graphics` object. A later record replaces an earlier one of its class."""

    KEY = "graphics"


@define_record
class RendererInfo(GraphicsRecord):
    api: str
    renderer: str
    is_software: Annotated[bool, Stored("software")]


@define_record
class GpuTimingRequested(GraphicsRecord):
    is_requested: Annotated[bool, Stored("gpu")]


@define_record
class GpuTimingUnavailable(GraphicsRecord):
    reason: Annotated[str, Stored("no_timers")]


@define_record
class GpuZoneTotal(ArrayRecord):
    site_id: SiteId
    self_time_ns: int


@define_record
class GpuZoneTotals(ObjectRecord):
    frame_count: Annotated[int, Stored("frames")]
    zones: tuple[GpuZoneTotal, ...]


@define_record
class GpuTimingSummary(GraphicsRecord):
    invalid_timing_count: Annotated[int, Stored("doubted_timings")]
    totals: Annotated[GpuZoneTotals, Stored("gpu_zones")]


@define_record
class RedundantCallLocation(ArrayRecord):
    """`file` and `line` made the call. With no user code on the stack, `user_file` is empty."""

    gl_function: str
    call_count: int
    file: str
    line: int
    user_file: str
    user_line: int


@define_record
class RedundantCallTotals(ObjectRecord):
    frame_count: Annotated[int, Stored("frames")]
    counts_by_function: Annotated[dict[str, int], Stored("functions")]
    locations: Annotated[tuple[RedundantCallLocation, ...], Stored("places")]


@define_record
class RedundantCallSummary(GraphicsRecord):
    totals: Annotated[RedundantCallTotals, Stored("redundant")]


@define_record
class ValidationStatus(GraphicsRecord):
    """For each source of messages, the reason that it is inactive, or None if it is active."""

    inactive_reasons: Annotated[dict[str, str | None], Stored("validation")]


@define_record
class ValidationMessageCounts(GraphicsRecord):
    """The count of each message by its index, and last the count of those past the limit."""

    counts: Annotated[tuple[int, ...], Stored("message_counts")]


@define_record
class ValidationMessage(ArrayRecord):
    """Other records refer to a message by its index. An unknown `file` is empty."""

    KEY = "graphics_messages"
    source: str
    severity: str
    text: str
    file: str
    line: int


@define_record
class ValidationMessageFrame(ArrayRecord):
    KEY = "graphics_message_frames"
    message_index: int
    frame_number: int | None  # None during start-up
    count: int


@define_record
class RenderDocStatus(GraphicsRecord):
    """Stored if RenderDoc was requested. `failure_reason` is None if it was loaded."""

    failure_reason: Annotated[str | None, Stored("renderdoc")]


class RenderDocTrigger(StrEnum):
    REQUEST = "asked"
    HITCH = "hitch"


@define_record
class RenderDocCapture(ArrayRecord):
    """`path` is empty if RenderDoc saved nothing. A bare file name is beside the capture."""

    KEY = "renderdoc"
    frame_number: int
    trigger: RenderDocTrigger
    path: str


class ExperimentMode(StrEnum):
    NORMAL = "normal"
    SHRINK = "shrink"  # a smaller viewport
    TINY = "tiny"  # one triangle for each draw call, in a viewport of one pixel
    SKIP = "skip"  # no draw calls
    CONTROL = "control"  # no draw calls, and an added delay


SKIPPING_MODES = (ExperimentMode.SKIP, ExperimentMode.CONTROL)


@define_record
class ExperimentTiming(ObjectRecord):
    """The representative frame of one mode in one round. The times exclude any added delay."""

    frame_ms: float
    work_ms: float
    gpu_wait_ms: float
    cpu_ms: float
    delay_ms: float


@define_record
class ExperimentRound(ObjectRecord):
    """`padding_ms` is the delay that was added to every frame to defeat a frame limiter."""

    KEY = "experiments"
    padding_ms: float
    timings: Annotated[dict[ExperimentMode, ExperimentTiming], Stored("stretches")]

    def __post_init__(self) -> None:
        if len(self.timings) != len(ExperimentMode):
            raise MalformedRecordError(f"timings must have every mode, not {list(self.timings)}")


@define_record
class SoftwareDrawing(GraphicsRecord):
    is_used: Annotated[bool, Stored("software_drawing")]


@define_record
class UnskippableDraws(GraphicsRecord):
    is_used: Annotated[bool, Stored("unskippable_draws")]


class GraphicsCallKind(StrEnum):
    DRAW = "draw"
    READ_PIXELS = "read"
    READ_BUFFER = "read buffer"
    READ_WEBGPU = "read wgpu"
    WRITE_BUFFER = "write"
    CREATE_OBJECT = "make"
    SET_STATE = "state"  # never stored
    ERROR_CHECK = "checks"
    REDUNDANT_STATE = "redundant"


@define_record
class LineSample(ObjectRecord):
    """One line's calls of one kind, in one frame."""

    call_count: Annotated[int, Stored("calls")]
    size: int  # bytes, or for draws the primitive count, which is -1 if unknown
    batch_end_counts: Annotated[tuple[int, ...], Stored("reasons")]  # ordered as BATCH_ENDS
    driver_ns: int
    finish_ns: int  # the wait for earlier GPU work, before a read
    line_ns: int
    loop_ns: int  # `line_ns` plus the time of the lines that set state for this one
    work_ns: int  # of a typical frame

    def __post_init__(self) -> None:
        if len(counts := self.batch_end_counts) != len(BATCH_END_COUNTERS) or min(counts) < 0:
            raise MalformedRecordError(
                f"expected {len(BATCH_END_COUNTERS)} batch_end_counts, not {counts}"
            )


@define_record
class RedundantStateSample(ObjectRecord):
    """`cost_ns` is what the GL filter would save. `location` made the most redundant calls."""

    call_count: Annotated[int, Stored("calls")]
    redundant_count: Annotated[int, Stored("redundant")]
    cost_ns: int
    location: Annotated[tuple[str, int, str] | None, Stored("line")]
    work_ns: int


@define_record
class ErrorCheckSample(ObjectRecord):
    call_count: Annotated[int, Stored("calls")]
    cost_ns: int
    work_ns: int


type GraphicsSample = LineSample | RedundantStateSample | ErrorCheckSample


@define_record
class GraphicsCallRecord(ArrayRecord):
    """The latest samples of one kind at one line. Error checks have a module as `function`.

    `callees` are the library functions that the line called, as `module:name`. A native function
    is the empty string.
    """

    kind: GraphicsCallKind
    file: str
    line: int
    function: str
    callees: tuple[str, ...]
    longest_streak: int
    samples: tuple[GraphicsSample, ...]

    def __post_init__(self) -> None:
        expected = {
            GraphicsCallKind.ERROR_CHECK: ErrorCheckSample,
            GraphicsCallKind.REDUNDANT_STATE: RedundantStateSample,
        }.get(self.kind, LineSample)
        if set(map(type, self.samples)) != {expected}:
            raise MalformedRecordError(f"the samples of {self.kind!r} must be {expected.__name__}s")


@define_record
class GraphicsCallSummary(GraphicsRecord):
    records: Annotated[tuple[GraphicsCallRecord, ...], Stored("survey")]


@define_record
class GLEnvironment(ObjectRecord):
    """`libraries` are those that change the advice. `is_software` is None if unknown."""

    libraries: tuple[str, ...]
    is_software: Annotated[bool | None, Stored("software")]


@define_record
class GLEnvironmentSummary(GraphicsRecord):
    environment: Annotated[GLEnvironment, Stored("survey_gl")]


@define_record
class GLLeak(ArrayRecord):
    file: str
    line: int
    function: str
    object_kind: str
    object_count: int
    frame_count: int  # the frames in which the line created objects


@define_record
class GLLeakSummary(GraphicsRecord):
    leaks: tuple[GLLeak, ...]


@define_record
class GLImport(ArrayRecord):
    """The line of user code that first imports `package`."""

    KEY = "gl_imports"
    package: str
    file: str
    line: int
    function: str
