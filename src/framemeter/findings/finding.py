"""A finding, and the interface of the rules that derive findings from a capture."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.format.schema.findings import FindingId


@dataclass(frozen=True)
class Finding:
    """A performance mistake, with its location in user code. Unknown values are None."""

    id: FindingId
    file: str | None
    line: int | None
    function: str | None
    # What the fix would save, over the frames in which the mistake was made.
    ms_per_frame: float | None
    message: str
    evidence: str
    fix: str
    # A cost that comes all at once, and so matters more than its mean suggests.
    pause_ms: float | None = None
    # The mistake uses memory without bound, and so matters whatever its cost per frame.
    grows: bool = False
    # The call on `line` that the finding is about, such as "pygame.image.load".
    callee_name: str | None = None


class Advice:
    """The base class of the engine-specific table rows that rules receive."""


@dataclass(frozen=True)
class RuleContext:
    analyzer: FrameAnalyzer
    advice: Sequence[Advice] = ()

    def get_advice[Row: Advice](self, row_class: type[Row]) -> list[Row]:
        return [row for row in self.advice if isinstance(row, row_class)]


type Rule = Callable[[RuleContext], Iterable[Finding]]
