"""The stored samples of the graphics detectors, as the rules use them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any

from framemeter.findings.finding import Finding, RuleContext
from framemeter.findings.graphics_advice import DeferredDrawing, FixPhrase, ThinWrappers
from framemeter.format.schema import graphics as schema
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GraphicsCallKind, LineSample
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.model import Site

# Evidence from fewer consecutive windows may come from a loading screen, or from chance.
_MIN_STREAK = 3


@dataclass(frozen=True)
class LineSamples[Sample]:
    """One line's samples. `GraphicsCallRecord` describes the fields."""

    file: str | None
    line: int | None
    function: str | None
    callees: tuple[str, ...]
    samples: tuple[Sample, ...]

    def get_median(self, get_value: Callable[[Sample], float]) -> float:
        return float(median(map(get_value, self.samples)))

    def get_median_ms(self, get_ns: Callable[[Sample], float]) -> float:
        return self.get_median(get_ns) / 1e6

    def calls_only(self, prefixes: Iterable[str]) -> bool:
        """Whether every callee is native or starts with one of `prefixes`."""
        allowed = tuple(prefixes)
        return all(not callee or callee.startswith(allowed) for callee in self.callees)

    def create_finding(
        self,
        finding_id: FindingId,
        cost_ms: float | None,
        message: str,
        evidence: str,
        fix: str,
        grows: bool = False,
    ) -> Finding:
        location = (self.file, self.line, self.function)
        names = [callee.partition(":")[2] for callee in self.callees if callee]
        callee_name = names[0] if len(names) == 1 else None
        return Finding(
            finding_id,
            *location,
            cost_ms,
            message,
            evidence,
            fix,
            grows=grows,
            callee_name=callee_name,
        )


def get_line_ms(line: LineSamples[LineSample]) -> float:
    """Return the line's median time, which is 0 for a line that never ended while it was timed."""
    return line.get_median_ms(lambda sample: sample.line_ns)


class GraphicsEvidence:
    def __init__(self, context: RuleContext) -> None:
        self._context = context
        self.capture = capture = context.analyzer.capture
        summary = capture.get_merged_record(schema.GLEnvironmentSummary)
        self.libraries = summary.environment.libraries if summary else ()
        self.is_software = summary.environment.is_software if summary else None
        if self.is_software is None and (info := capture.get_merged_record(schema.RendererInfo)):
            self.is_software = info.is_software
        self.thin_wrappers = context.get_advice(ThinWrappers)
        self.deferred_drawing = next(
            (row for row in context.get_advice(DeferredDrawing) if row.library in self.libraries),
            None,
        )

    def list_lines(self, kind: GraphicsCallKind) -> Iterator[LineSamples[Any]]:
        """Yield the lines with lasting evidence. `kind` determines the class of the samples."""
        summary = self.capture.get_merged_record(schema.GraphicsCallSummary)
        for record in summary.records if summary else ():
            if record.kind is kind and record.longest_streak >= _MIN_STREAK:
                location = self.shorten_path(record.file), record.line or None
                yield LineSamples(
                    *location, record.function or None, record.callees, record.samples
                )

    def shorten_path(self, file: str) -> str | None:
        """Return the path of a file of user code as reports show it, or None if `file` is empty."""
        return (
            self.capture.get_relative_path(Site(0, SiteKind.LINE, "", file, 0, "", "", True, 0))
            or None
        )

    def get_fix_phrase(self, finding_id: FindingId, line: LineSamples[Any], default: str) -> str:
        rows = [row for row in self._context.get_advice(FixPhrase) if row.finding_id == finding_id]
        matches = [row for row in rows if row.library in self.libraries] or [
            row
            for row in rows
            if row.callee_prefix
            and any(name.startswith(row.callee_prefix) for name in line.callees)
        ]
        return matches[0].text if matches else default
