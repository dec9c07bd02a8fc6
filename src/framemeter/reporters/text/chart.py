"""The frame-time chart of the text report."""

import numpy as np
from rich.text import Text

from framemeter.reporters.formatting import format_ms
from framemeter.summary import Summary

HEIGHT = 4
# Indexed by the eighths of a character cell that are filled.
_BLOCK_CHARACTERS = " ▁▂▃▄▅▆▇█"
_ASCII_CHARACTERS = " ...::::#"


def format_chart(summary: Summary, width: int, ascii_only: bool) -> list[Text]:
    """Each column shows the longest of its frames, so that no spike is hidden."""
    frames, statistics = summary.frames, summary.statistics
    if statistics is None:
        return []
    # The scale is capped so that one very long frame does not flatten the others.
    typical_ms = max(statistics.budget_ms, statistics.frame_ms.p50)
    scale_ms = min(statistics.frame_ms.max, 6 * typical_ms) or 1
    label = f"{format_ms(scale_ms)}{'+' if scale_ms < statistics.frame_ms.max else ''} ms "
    first, last = int(frames.number[0]), int(frames.number[-1])
    column_count = max(min(width - len(label) - 3, last - first + 1), 1)
    frame_columns = (frames.number - first) * column_count // (last - first + 1)
    longest_ms = np.full(column_count, np.nan)
    np.fmax.at(longest_ms, frame_columns, frames.frame_ns / 1e6)
    hitch_columns = set(frame_columns[summary.analyzer.hitch_rows].tolist())
    characters = _ASCII_CHARACTERS if ascii_only else _BLOCK_CHARACTERS
    lines = []
    for row in reversed(range(HEIGHT)):
        line = Text("  ")
        line.append({HEIGHT - 1: label, 0: "0 "}.get(row, "").rjust(len(label)), "dim")
        for column, value_ms in enumerate(longest_ms.tolist()):
            if np.isnan(value_ms):
                line.append("?" if row == 0 else " ", "dim")
                continue
            eighths = max(round(value_ms / scale_ms * HEIGHT * 8), 1) - 8 * row
            style = "red" if column in hitch_columns else "blue"
            line.append(characters[min(max(eighths, 0), 8)], style)
        line.rstrip()
        lines.append(line)
    axis = f"frame {first}"
    axis += f" {last}".rjust(column_count - len(axis))
    return [*lines, Text(" " * (len(label) + 2) + axis, "dim")]
