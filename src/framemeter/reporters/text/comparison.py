"""A comparison for the terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from framemeter.comparison.evaluation import Comparison, ComparisonVerdict
from framemeter.reporters.comparison_tables import (
    ComparisonTable,
    Trend,
    build_tables,
    describe_changes,
    format_verdict,
    list_notes,
)
from framemeter.reporters.text.layout import align_rows, make_line, print_lines, wrap_text

_VERDICT_STYLES = {
    ComparisonVerdict.REGRESSION: "bold red",
    ComparisonVerdict.IMPROVEMENT: "bold green",
    ComparisonVerdict.NO_CLEAR_CHANGE: "bold",
}
_TREND_STYLES = {Trend.WORSE: "red", Trend.BETTER: "green", Trend.CHANGED: "yellow"}


def print_comparison(comparison: Comparison, console: Console) -> None:
    verdict = make_line(format_verdict(comparison), _VERDICT_STYLES[comparison.verdict])
    lines = [verdict.append(make_line(f" {describe_changes(comparison)}"))]
    for table in build_tables(comparison):
        lines += [Text(), *_format_table(table, console.width)]
    lines += [Text(), *(make_line(note, "dim") for note in list_notes(comparison))]
    print_lines(console, lines, comparison.get_warnings())


def _format_table(table: ComparisonTable, width: int) -> Iterator[Text]:
    header = [("before", "dim"), ("after", "dim"), ("change", "dim"), ("", "")]
    cells = [[*header, (table.title, "bold underline"), ("", "")]]
    for row in table.rows:
        style = _TREND_STYLES.get(row.trend, "dim")
        values = [(row.before, ""), (row.after, ""), (row.change, style), (row.trend, style)]
        cells.append([*values, (row.name, "bold" if row.trend else ""), (row.location, "cyan")])
    header_lines, *row_lines = align_rows(cells, width, numeric_columns=4)
    yield from header_lines
    for row, lines in zip(table.rows, row_lines, strict=True):
        yield from lines
        for note in row.notes:
            yield from wrap_text(note, width, indent=6)
    if table.omitted_count:
        yield make_line(f"  and {table.omitted_count:,} more: see --json", "dim")
