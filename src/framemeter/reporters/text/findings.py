"""The findings section of the text report."""

import functools
from collections.abc import Iterator

from rich.text import Text

from framemeter.findings.finding import Finding
from framemeter.format.display_text import escape_unprintable
from framemeter.reporters.formatting import format_count, format_location, format_ms
from framemeter.reporters.text.layout import make_line, wrap_text

MAX_FINDINGS = 5
# Findings of further rules get one line each, so that the report fits one screen.
MAX_DETAILED_RULES = 3
MAX_WIDTH = 110


def format_findings(findings: list[Finding], width: int) -> Iterator[Text]:
    if not findings:
        return
    yield Text()
    yield make_line(f"{format_count(len(findings), 'thing')} to change:", "bold")
    wrap = functools.partial(
        wrap_text, width=min(width, MAX_WIDTH), indent=4, break_long_words=False
    )
    costs = [_format_cost(finding) for finding in findings[:MAX_FINDINGS]]
    detailed_ids: set[str] = set()
    for finding, cost in zip(findings, costs, strict=False):
        location = format_location(finding.file, finding.line, finding.function)
        yield Text.assemble(
            "  ",
            (cost.rjust(max(map(len, costs))), "yellow"),
            (f"  {finding.id}", "bold"),
            (escape_unprintable(location and f"  {location}"), "cyan"),
        )
        if len(detailed_ids) < MAX_DETAILED_RULES or finding.id in detailed_ids:
            yield from wrap(f"{finding.message} {finding.evidence}")
            if finding.id not in detailed_ids:
                yield from wrap(f"Fix: {finding.fix}", style="green")
            detailed_ids.add(finding.id)
    if omitted := findings[MAX_FINDINGS:]:
        yield make_line(f"  and {len(omitted):,} more: see --json", "dim")


def _format_cost(finding: Finding) -> str:
    cost_ms = finding.ms_per_frame
    return "cost unknown" if cost_ms is None else f"{format_ms(cost_ms)} ms a frame"
