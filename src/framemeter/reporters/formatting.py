"""Formats causes, source locations and numbers for every output."""

from framemeter.analysis.causes import Cause, CauseKind
from framemeter.format.constants import MAIN_SERIES
from framemeter.format.display_text import format_qualified_name
from framemeter.format.schema.kinds import SiteKind

# The width of a cause's detail in a table cell.
SHORT_DETAIL_WIDTH = 32


def format_cause(cause: Cause, detail_width: int = SHORT_DETAIL_WIDTH) -> str:
    """Return the name and detail of `cause`. A path or module name is cut to `detail_width`."""
    name, detail = format_function_name(cause.name), cause.detail
    if detail is None:
        return name
    if len(detail) > detail_width:
        detail = "…" + detail[1 - detail_width :]
    match cause.kind:
        case SiteKind.LOAD:
            return f'{name}("{detail}")'
        case SiteKind.IMPORT:
            return f"import {detail}"
        case CauseKind.GIL:
            return f'{name}, held by thread "{cause.detail}"'
        case CauseKind.UNRECORDED:
            return f"{name}: {cause.detail}"
    return f"{name}, {cause.detail}"


def format_location(file: str | None, line: int | None, function: str | None = None) -> str:
    """Return "file:line in function", or "" if `file` is None."""
    if file is None:
        return ""
    if not function or function == "<module>":
        return f"{file}:{line}"
    return f"{file}:{line} in {format_function_name(function)}"


def format_cause_location(cause: Cause) -> str:
    """Return the location of `cause`, without repeating its name."""
    if cause.kind == CauseKind.UNSCHEDULED:
        return "not the game's fault"
    if cause.file is None:
        return ""
    if cause.kind == SiteKind.FUNCTION and cause.exact and len(cause.path) > 1:
        caller = format_function_name(cause.path[-2])
        return f"{format_location(cause.file, cause.line)}, from {caller}"
    function = None if cause.function in ("<module>", cause.name) else cause.function
    if not function or cause.exact or cause.kind == SiteKind.ZONE:
        return format_location(cause.file, cause.line, function)
    return f"during {format_function_name(function)}"


def format_function_name(name: str) -> str:
    return "top-level code" if name == "<module>" else format_qualified_name(name)


def format_series_suffix(series: str) -> str:
    """Return the text that follows a count of frames, which is empty for the main series."""
    return "" if series == MAIN_SERIES else f' of "{series}"'


def format_ms(value: float) -> str:
    """Format milliseconds, without the unit, to about the precision of the measurement."""
    if abs(value) >= 99.95:
        return f"{value:,.0f}"
    if abs(value) >= 0.995:
        return f"{value:.1f}"
    return f"{value:.2f}" if abs(value) >= 0.01 or not value else f"{value:.3f}"


def format_duration(value_ms: float | None) -> str:
    """Format milliseconds with the unit, or None as "unknown"."""
    return "unknown" if value_ms is None else f"{format_ms(value_ms)} ms"


def format_number(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if value.is_integer() or abs(value) >= 1000 else f"{value:.4g}"


def format_count(count: int, singular: str, plural: str | None = None) -> str:
    """Return `count` and its noun. `plural` defaults to `singular` with an "s"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
