"""The rows through which an engine's `graphics_advice.py` informs the graphics rules.

A callee is a library function that user code calls, named as `module:qualified_name`. A library is
one of the names that the capture stores in `GLEnvironment.libraries`.
"""

from dataclasses import KW_ONLY, dataclass

from framemeter.findings.finding import Advice
from framemeter.format.schema.findings import FindingId


@dataclass(frozen=True)
class ThinWrappers(Advice):
    """The prefixes of the callees that do one GL operation and little else.

    Such a call's time can be attributed to that operation, and user code can change the operation.
    """

    draws: tuple[str, ...] = ()
    buffer_writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()


@dataclass(frozen=True)
class FixPhrase(Advice):
    """The engine-specific part of a fix. A row for a loaded `library` precedes any other.

    A row without `library` applies to a line with a callee that starts with `callee_prefix`.
    """

    finding_id: FindingId
    text: str
    _: KW_ONLY
    library: str | None = None
    callee_prefix: str | None = None


@dataclass(frozen=True)
class SingleDrawCall(Advice):
    """A callee that draws one of `subject`. `atlas` is given if textures also split a batch."""

    callee_pattern: str
    subject: str
    fix: str
    atlas: BatchDrawCall | None = None


@dataclass(frozen=True)
class BatchDrawCall(Advice):
    """A callee that draws a batch. `atlas_hints` is by library, and None is the default."""

    callee_pattern: str
    atlas_hints: dict[str | None, str]


@dataclass(frozen=True)
class DeferredDrawing(Advice):
    """A library that buffers its draws, so the line that flushes them may not be their cause."""

    library: str
    draw_pattern: str  # matches the names of its functions that draw a texture
    texture_fix: str


@dataclass(frozen=True)
class SceneGraphFix(Advice):
    """For models that `callee_name` creates, or any if None. `update_zone` visits every model."""

    callee_name: str | None
    fix: str
    update_zone: str | None = None


@dataclass(frozen=True)
class ErrorCheckSetting(Advice):
    """The `statement` that disables the checks of the modules that start with `module_prefix`."""

    module_prefix: str
    display_name: str
    package: str
    statement: str


@dataclass(frozen=True)
class ImportOrder(Advice):
    """Importing `library` also imports and uses `package`."""

    library: str
    package: str
