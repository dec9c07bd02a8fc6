"""Lays out terminal lines. Control characters in the program's names are escaped."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from framemeter.analysis.causes import Cause
from framemeter.format.display_text import escape_unprintable
from framemeter.reporters.formatting import format_cause, format_cause_location

# Text and a style, as `rich.text.Text.assemble` takes them.
type Cell = tuple[str, str]


def make_line(text: str, style: str = "") -> Text:
    return Text(escape_unprintable(text), style)


def make_cause_cells(cause: Cause, name_suffix: str = "") -> list[Cell]:
    return [(format_cause(cause) + name_suffix, "bold"), (format_cause_location(cause), "cyan")]


def wrap_text(
    text: str, width: int, indent: int, style: str = "", break_long_words: bool = True
) -> list[Text]:
    lines = textwrap.wrap(
        escape_unprintable(text),
        max(width - indent, 20),
        break_long_words=break_long_words,
        break_on_hyphens=False,
    )
    return [Text(" " * indent + line, style) for line in lines]


def format_table(rows: Sequence[Sequence[Cell]], width: int, numeric_columns: int) -> list[Text]:
    """Return the lines of `align_rows` as one list."""
    return [line for lines in align_rows(rows, width, numeric_columns) for line in lines]


def align_rows(
    rows: Sequence[Sequence[Cell]], width: int, numeric_columns: int
) -> list[list[Text]]:
    """Return each row's lines, with the first `numeric_columns` cells aligned to the right.

    A cell that does not fit in `width` moves whole to a new line. rich's grid would wrap inside
    the cell, which breaks a "file:line" that a terminal can open.
    """
    rows = [[(escape_unprintable(text), style) for text, style in row] for row in rows]
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*rows, strict=True)]
    fits_width = sum(widths) + 2 * len(widths) <= width
    indent = sum(widths[:numeric_columns]) + 2 * numeric_columns
    aligned = []
    for row in rows:
        lines = [Text()]
        for index, (text, style) in enumerate(row):
            padding = " " * (widths[index] - cell_len(text))
            if index > numeric_columns and text and lines[-1].cell_len + 2 + cell_len(text) > width:
                lines.append(Text(" " * indent))
            if index < numeric_columns:
                lines[-1].append("  " + padding).append(text, style)
            elif fits_width or text:
                lines[-1].append("  ").append(text, style).append(padding if fits_width else "")
        lines[-1].rstrip()
        aligned.append(lines)
    return aligned


def print_lines(console: Console, lines: Iterable[Text], warnings: Iterable[str]) -> None:
    """Print `warnings`, and then `lines`."""
    for line in (*(make_line(warning, "yellow") for warning in warnings), *lines):
        console.print(line, soft_wrap=not console.is_terminal)
