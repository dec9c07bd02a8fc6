"""Creates rules from table rows, for the findings that are stored as `RedundantCallRecord`s."""

import ntpath
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial

from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.findings.finding import Advice, Finding, Rule, RuleContext
from framemeter.format.schema.findings import FindingId, RedundantCallRecord

# A mistake that has ended is still reported if it lasted for this many samples in a row.
MIN_LONGEST_STREAK = 4


@dataclass(frozen=True)
class CallAdvice(Advice):
    """The message and the fix for the records that match `callee_prefix` and `condition`.

    Each of the two comes from the first matching row that has one, and engines' rows come first.
    A message may contain `{callee}`, `{detail}` and `{file_name}`.
    """

    finding_id: FindingId
    callee_prefix: str | tuple[str, ...] = ""
    _: KW_ONLY
    condition: Callable[[RedundantCallRecord], bool] = lambda record: True
    message: str = ""
    fix: str = ""


def create_rules(*rows: CallAdvice, min_streak: int = 2) -> dict[FindingId, Rule]:
    """Return a rule for each id in `rows`. An id's last row must match all of its records."""
    return {
        row.finding_id: partial(_find_redundant_calls, row.finding_id, rows, min_streak)
        for row in rows
    }


def list_redundant_calls(
    analyzer: FrameAnalyzer, finding_id: FindingId, min_streak: int = 2
) -> list[RedundantCallRecord]:
    """Return each line's last record, if its last `min_streak` samples are positive or it lasted.

    A call that was only briefly redundant, such as for a sprite that paused, is not a mistake.
    """
    capture = analyzer.capture
    if analyzer.frames is not capture.main_series:
        return []
    latest = {
        (record.site_id, record.callee_name): record
        for record in capture.get_records(RedundantCallRecord)
        if record.finding_id == finding_id
    }
    return [
        record
        for record in latest.values()
        if record.streak >= min_streak or record.longest_streak >= MIN_LONGEST_STREAK
    ]


def _find_redundant_calls(
    finding_id: FindingId,
    default_rows: tuple[CallAdvice, ...],
    min_streak: int,
    context: RuleContext,
) -> Iterator[Finding]:
    capture = context.analyzer.capture
    for record in list_redundant_calls(context.analyzer, finding_id, min_streak):
        rows = [
            row
            for row in (*context.get_advice(CallAdvice), *default_rows)
            if row.finding_id == finding_id and record.callee_name.startswith(row.callee_prefix)
            if row.condition(record)
        ]
        message = next(row.message for row in rows if row.message).format(
            callee=record.callee_name,
            detail=record.description,
            file_name=ntpath.basename(record.detail),  # splits at both kinds of separator
        )
        site = capture.sites[record.site_id]
        yield Finding(
            finding_id,
            capture.get_relative_path(site),
            site.line,
            site.function,
            None if record.cost_ns is None else record.cost_ns / 1e6,
            message,
            _format_evidence(record),
            next(row.fix for row in rows if row.fix),
            callee_name=record.callee_name,
        )


def _format_evidence(record: RedundantCallRecord) -> str:
    count, interval = round(record.redundant_count), 1 / record.redundant_count
    if record.redundant_count < 0.9:
        frequency = f"once in {interval:,.0f} frames" if interval >= 1.5 else "in most frames"
    else:
        times = {1: "once", 2: "twice"}.get(count, f"{count:,} times")
        frequency = f"{'at least ' if record.is_partial else ''}{times} a frame"
    if record.call_count - record.redundant_count >= 1:
        frequency += f" (of {round(record.call_count):,} calls)"
    samples = f"{record.positive_count:,} of {record.sample_count:,} checks from"
    samples = "a check at" if record.sample_count == 1 else samples
    return f"Seen {frequency}, in {samples} frame {record.first_frame:,}."
