"""The metadata records that the recorder itself stores. Times are in ticks unless named `_ns`."""

from dataclasses import field
from typing import Annotated

from framemeter.format.constants import MAX_BUDGET_MS, MIN_BUDGET_MS
from framemeter.format.schema.codec import (
    ArrayRecord,
    Flag,
    MalformedRecordError,
    MergedRecord,
    ScalarRecord,
    SiteId,
    Stored,
    UnboundedInt,
    define_record,
)
from framemeter.format.schema.kinds import CounterKind, EndReason, Level, SiteKind


class _InfoRecord(MergedRecord):
    KEY = "info"
    PATH_FIELDS = ()


@define_record
class FlightMode(_InfoRecord):
    flight: bool | None = None


@define_record
class RunDescription(FlightMode):
    """A capture's first record. A field is None if the release that wrote it did not store it."""

    program: str | None = None
    root: str = ""  # the program's directory
    # Proves to a reader on the same machine that `root` is where the program ran. 0 is unknown.
    root_inode: UnboundedInt | None = None
    started: float | None = None  # in Unix time
    first_tick: int = 0
    pid: int | None = None
    python: str | None = None
    platform: str | None = None
    processor: str | None = None
    cores: int | None = None
    free_threaded: bool | None = None
    video_driver: str | None = None
    compiled: bool | None = None
    clock: str | None = None
    # Each remaining field is a copy of the recorder's setting with the same name.
    auto: Flag | None = None
    all_calls: Flag | None = None
    budget_ms: float | None = None
    labels: dict[str, str] = field(default_factory=dict)
    overlay: Flag | None = None
    gpu: Flag | None = None
    validate: Flag | None = None
    renderdoc: Flag | None = None
    idle_gc: Flag | None = None
    filter_gl: Flag | None = None

    def __post_init__(self) -> None:
        if self.budget_ms and not MIN_BUDGET_MS <= self.budget_ms <= MAX_BUDGET_MS:
            raise MalformedRecordError(f"budget_ms is out of range: {self.budget_ms}")


@define_record
class EngineInfo(_InfoRecord):
    engine: str | None = None
    engine_version: str | None = None


@define_record
class ErrorCounts(_InfoRecord):
    dropped_events: int = 0
    dropped_frames: int = 0
    # How often each misuse or exceeded limit occurred, by its description.
    usage_error_counts: Annotated[dict[str, int], Stored("problems")] = field(default_factory=dict)


@define_record
class DisabledFeatures(_InfoRecord):
    """The features that were off because the interpreter was not recognized."""

    disabled_features: tuple[str, ...] = ()


@define_record
class EndMark(_InfoRecord):
    """Marks a finished capture. A later mark with no reason revokes it."""

    end_reason: Annotated[EndReason | None, Stored("end")] = None


@define_record
class SiteRecord(ArrayRecord):
    """A site, whose id is its index. For a call, `function` is the caller at `file` and `line`."""

    KEY = "sites"
    PATH_FIELDS = ("file",)
    kind: SiteKind
    name: str
    file: str
    line: int
    function: str
    category: str
    is_user_code: bool
    callee_id: int  # for a call into a library, the site of the function itself; otherwise 0


@define_record
class SourceHashRecord(ArrayRecord):
    KEY = "sources"
    PATH_FIELDS = ("file",)
    file: str
    source_hash: str


@define_record
class ThreadRecord(ArrayRecord):
    KEY = "threads"
    PATH_FIELDS = ()
    thread_id: int
    name: str


@define_record
class SeriesRecord(ScalarRecord):
    """A named frame series. Ids count from 1, since the main series is not stored."""

    KEY = "series"
    PATH_FIELDS = ()
    name: str


@define_record
class CounterRecord(ArrayRecord):
    """A counter, whose id is its index."""

    KEY = "counters"
    PATH_FIELDS = ()
    name: str
    kind: CounterKind


@define_record
class LevelRecord(ArrayRecord):
    KEY = "levels"
    tick: int
    level: Level


@define_record
class MutedSiteRecord(ArrayRecord):
    """A short, frequent call that is not traced from `tick` on."""

    KEY = "muted"
    site_id: SiteId
    tick: int


@define_record
class DroppedEventsRecord(ArrayRecord):
    KEY = "dropped"
    thread_id: int
    start_tick: int
    end_tick: int
    event_count: int


@define_record
class SampleRecord(ArrayRecord):
    """A stack sample, taken at `end_tick`, that represents the preceding `weight_ticks`."""

    KEY = "samples"
    thread_id: int
    end_tick: int
    weight_ticks: int
    site_ids: tuple[SiteId, ...]

    @property
    def start_tick(self) -> int:
        return self.end_tick - self.weight_ticks


@define_record
class StallRecord(ArrayRecord):
    """The watchdog could not run from `due_tick` to `end_tick`.

    `thread_id` is the other thread that used the most CPU time since `start_tick`, or 0 if none
    ran. `cpu_ns` is that time, and `site_ids` is that thread's stack.
    """

    KEY = "stalls"
    start_tick: int
    due_tick: int
    end_tick: int
    thread_id: int
    cpu_ns: int
    site_ids: tuple[SiteId, ...]


# The flight recorder keeps or discards these together with the zones of their time range.
type TimedRecord = SampleRecord | StallRecord
