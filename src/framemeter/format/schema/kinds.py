"""The enums that a capture stores. `import framemeter` loads this module, so it imports little."""

from enum import StrEnum


class OpenEnum(StrEnum):
    """An enum that accepts any string, so that a value added by a later release is not damage."""

    @classmethod
    def _missing_(cls, value: object) -> OpenEnum | None:
        if not isinstance(value, str):
            return None
        member = str.__new__(cls, value)
        member._name_ = member._value_ = value
        return member


class SiteKind(OpenEnum):
    ROOT = "root"  # the parent of a thread's outermost zones
    ZONE = "zone"  # `with fm.zone(...)`
    DECORATED = "decorated"  # a function decorated with `fm.zone`
    FUNCTION = "function"
    LIBRARY = "library"  # a call from user code into a library's Python function
    NATIVE = "native"
    LINE = "line"  # a source line in a stack sample or a finding; never a zone
    PHASE = "phase"  # an engine's update or draw step
    PRESENT = "present"
    WAIT = "wait"  # paces the frame loop
    BLOCKING = "blocking"  # a sleep that does not pace the frame loop
    LOAD = "load"
    IMPORT = "import"
    GC = "gc"
    GPU = "gpu"
    OVERHEAD = "overhead"  # framemeter's own work, such as the overlay
    GAP = "gap"  # never stored: exports show a time range with no zones as a zone of this kind


# The stored names of the GC sites, indexed by generation.
GC_SITE_NAMES = tuple([f"garbage collection, generation {generation}" for generation in range(3)])
# The stored name of a GPU site is that of its zone, and this suffix.
GPU_SITE_SUFFIX = " (GPU)"


def get_gc_generation(kind: SiteKind, name: str) -> int | None:
    """Return the generation that a GC site collects, or None for any other site."""
    return GC_SITE_NAMES.index(name) if kind == SiteKind.GC and name in GC_SITE_NAMES else None


class Level(StrEnum):
    OFF = "off"
    STATS = "stats"  # frames, counters and garbage collections
    FULL = "full"  # also zones


class CounterKind(OpenEnum):
    COUNT = "count"  # restarts from 0 in each frame
    RUNNING = "running"  # accumulates across frames
    GAUGE = "gauge"


class EndReason(OpenEnum):
    STOPPED = "stopped"  # the program called `fm.stop`
    EXIT = "exit"
    OS_EXIT = "os._exit"
    EXEC = "exec"
    FRAME_LIMIT = "frames"  # the launcher ended the program
    DETACHED = "detached"


class GapReason(StrEnum):
    """Why a time range has no zones."""

    DROPPED = "dropped"  # the writer fell behind
    NOT_KEPT = "not kept"  # the flight recorder discarded them
    DAMAGED = "damaged"
    LEVEL_STATS = "level stats"
    LEVEL_OFF = "level off"
