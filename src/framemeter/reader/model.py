"""What a capture holds, as plain records. Times are nanoseconds since the recording began."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.format.frame_rules import compute_work
from framemeter.format.schema.kinds import GapReason, SiteKind, get_gc_generation

type IntArray = NDArray[np.int64]
type FloatArray = NDArray[np.float64]
type BoolArray = NDArray[np.bool_]
type Columns = dict[str, NDArray[Any]]

# Later than any time in a capture, and safe to add to within int64.
MAX_TIME_NS = 1 << 62

# For these kinds a site's location is its definition. For the others it is the calling line.
DEFINITION_KINDS = (SiteKind.FUNCTION, SiteKind.DECORATED, SiteKind.ZONE)


@dataclass(frozen=True, slots=True)
class Site:
    """A name and a source location. For a call, `function` is the caller."""

    id: int
    kind: SiteKind
    name: str
    file: str
    line: int
    function: str
    category: str
    is_user_code: bool
    callee_id: int  # for a call into a library, the site of the function itself; otherwise 0

    @property
    def gc_generation(self) -> int | None:
        return get_gc_generation(self.kind, self.name)


class DamageKind(Enum):
    RECORD = auto()
    METADATA = auto()
    ZONES = auto()


@dataclass(frozen=True, order=True, slots=True)
class Damage:
    """A part of a capture that cannot be read."""

    message: str
    kind: DamageKind = field(compare=False)

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, slots=True)
class StackSample:
    """`sites` has the stack's user-code lines, outermost first, then the last line's callee."""

    thread: int
    time_ns: int
    weight_ns: int
    sites: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Stall:
    """The watchdog could not run from `due_ns` to `end_ns`.

    `thread` is the other thread that used the most CPU time since `start_ns`, or 0 if none ran.
    `sites` is that thread's stack.
    """

    start_ns: int
    due_ns: int
    end_ns: int
    thread: int
    cpu_ns: int
    sites: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Gap:
    """A time range in which a thread has no zones."""

    thread: int
    start_ns: int
    end_ns: int
    reason: GapReason


@dataclass(frozen=True, slots=True)
class InstantEvent:
    """An event with no duration. `operation` is INFO, ACCUMULATE or ACCUMULATED."""

    time_ns: int
    operation: int
    site: int
    text: str


@dataclass(frozen=True)
class Frames:
    """One series. `number` skips any frames that are missing; `cpu_ns` is -1 where unknown."""

    name: str
    number: IntArray
    thread: IntArray
    start_ns: IntArray
    end_ns: IntArray
    wait_ns: IntArray
    present_ns: IntArray
    overhead_ns: IntArray
    cpu_ns: IntArray
    budget_ns: IntArray
    counters: dict[str, FloatArray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.number)

    @property
    def frame_ns(self) -> IntArray:
        return self.end_ns - self.start_ns

    @property
    def work_ns(self) -> IntArray:
        return compute_work(self.frame_ns, self.wait_ns, self.overhead_ns)

    def get_row(self, number: int) -> int:
        row = int(np.searchsorted(self.number, number))
        if row == len(self) or self.number[row] != number:
            available = (
                f"frames {self.number[0]} to {self.number[-1]}" if len(self) else "no frames"
            )
            raise LookupError(f"there is no frame {number}: the capture has {available}")
        return row


@dataclass(frozen=True)
class Zones:
    """One thread's zones over a contiguous range, in order of entry and clipped to the range.

    The first rows were already open at `from_ns`, since the times in `carried_start_ns`. A
    `resumed` row continues an earlier call, such as a generator's. An `unfinished` row is still
    open at `to_ns`.
    """

    thread: int
    from_ns: int
    to_ns: int
    site: IntArray
    start_ns: IntArray
    end_ns: IntArray
    self_ns: IntArray
    depth: IntArray
    parent: IntArray
    resumed: BoolArray
    unfinished: BoolArray
    carried_start_ns: IntArray
    details: dict[int, str]
    instant_events: list[InstantEvent]

    def __len__(self) -> int:
        return len(self.site)
