"""The ids of findings, and the metadata records that their detectors store."""

from enum import StrEnum
from typing import Annotated

from framemeter.format.schema.codec import (
    ArrayRecord,
    MalformedRecordError,
    ObjectRecord,
    SiteId,
    Stored,
    define_record,
)

# Release 0.1.0 has no `has_alpha` field, and reads and writes this suffix of `detail` instead.
ALPHA_SUFFIX = " alpha"


class FindingId(StrEnum):
    """Findings of equal cost are reported in this order."""

    BUFFER_STALL = "buffer-stall"
    FONT_IN_LOOP = "font-in-loop"
    GC_PAUSES = "gc-pauses"
    GL_ERROR_CHECKS = "gl-error-checks"
    GL_LEAK = "gl-leak"
    GPU_READBACK = "gpu-readback"
    GROWING_COST = "growing-cost"
    LOAD_IN_LOOP = "load-in-loop"
    MANY_PRESENTS = "many-presents"
    MASK_REBUILT = "mask-rebuilt"
    PER_PIXEL_LOOP = "per-pixel-loop"
    PRINT_IN_LOOP = "print-in-loop"
    REDUNDANT_STATE = "redundant-state"
    REPEATED_TEXT = "repeated-text"
    REPEATED_TRANSFORM = "repeated-transform"
    SURFACE_PER_FRAME = "surface-per-frame"
    TEXTURE_SWITCHES = "texture-switches"
    UNBATCHED_DRAWS = "unbatched-draws"
    UNCONVERTED_SURFACE = "unconverted-surface"


@define_record
class RedundantCallRecord(ObjectRecord):
    """The redundant calls of one callee at one line, in a typical frame that had any.

    A record replaces earlier ones with the same `finding_id`, `site_id` and `callee_name`.
    """

    KEY = "waste"
    PATH_FIELDS = ("detail",)

    # A plain str is the id of a finding from a later release.
    finding_id: Annotated[FindingId | str, Stored("rule")]
    site_id: Annotated[SiteId, Stored("site")]
    callee_name: Annotated[str, Stored("name")]
    detail: str  # the loaded file, or a description of the surface
    call_count: Annotated[float, Stored("calls")]
    redundant_count: Annotated[float, Stored("repeats")]
    # Counting stopped early, so the counts and the cost are lower bounds.
    is_partial: Annotated[bool, Stored("partial")]
    cost_ns: Annotated[int | None, Stored("ns")]
    sample_count: Annotated[int, Stored("looks")]
    # Samples with redundant calls: in total, in a row at the end, and in the longest lasting row.
    positive_count: Annotated[int, Stored("wasteful")]
    streak: int
    longest_streak: int
    first_frame: int
    # Only for `UNCONVERTED_SURFACE`: whether the surface has an alpha channel.
    has_alpha: Annotated[bool | None, Stored(omit_default=True)] = None

    def __post_init__(self) -> None:
        if min(self.call_count, self.redundant_count) <= 0:
            raise MalformedRecordError(
                f"call_count ({self.call_count}) and redundant_count ({self.redundant_count}) "
                "must be positive"
            )
        if self.finding_id == FindingId.UNCONVERTED_SURFACE and self.has_alpha is None:
            object.__setattr__(self, "has_alpha", self.detail.endswith(ALPHA_SUFFIX))

    @property
    def description(self) -> str:
        return self.detail.removesuffix(ALPHA_SUFFIX) if self.has_alpha else self.detail


@define_record
class CollectionSize(ArrayRecord):
    """The length of a collection at the end of a frame."""

    frame: int
    length: int


@define_record
class CollectionGrowthRecord(ObjectRecord):
    """A collection that only grows. A record replaces earlier ones with the same `path`."""

    KEY = "growth"
    PATH_FIELDS = ()

    # A function's name, one of its variables, and then attribute names or indexes such as "[0]".
    path: tuple[str, ...]
    # The first measurement and the last two. Empty once the growth has ended.
    sizes: Annotated[tuple[CollectionSize, ...], Stored(omit_default=True)] = ()
    has_ended: Annotated[bool, Stored("ended", omit_default=True)] = False

    def __post_init__(self) -> None:
        match self.sizes:
            case ():
                return
            case (first, previous, last) if first.frame < previous.frame < last.frame:
                if first.length < last.length and self.variable_name:
                    return
        raise MalformedRecordError("expected a named collection with three increasing sizes")

    @property
    def variable_name(self) -> str:
        """The last variable or attribute name in `path`."""
        return next((step for step in reversed(self.path) if not step.startswith("[")), "")


@define_record
class EngineAdvice(ObjectRecord):
    """A plug-in's fix, which replaces the built-in fix of every finding with `finding_id`."""

    KEY = "engine_advice"
    PATH_FIELDS = ()

    engine: str
    finding_id: str
    fix: str
