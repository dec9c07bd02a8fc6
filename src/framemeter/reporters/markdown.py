"""A comparison as Markdown, for a pull request."""

import re

from framemeter.comparison.evaluation import Comparison
from framemeter.format.display_text import escape_unprintable
from framemeter.reporters.comparison_tables import build_tables, describe_changes, list_notes


def format_markdown(comparison: Comparison) -> str:
    heading = [
        f"### framemeter: {comparison.verdict}",
        "",
        _escape_markdown(describe_changes(comparison)),
    ]
    body = []
    for table in build_tables(comparison):
        body += ["", f"| {table.title} | Before | After | Change |", "|:--|--:|--:|--:|"]
        for row in table.rows:
            name, change = _escape_markdown(row.name), row.change
            if row.trend:
                name, change = f"**{name}**", f"**{change}** ({row.trend})"
            label = "<br>".join(
                [
                    f"{name} {_escape_markdown(row.location)}".strip(),
                    *map(_escape_markdown, row.notes),
                ]
            )
            body.append(f"| {label} | {row.before} | {row.after} | {change} |")
        if table.omitted_count:
            body.append(f"| and {table.omitted_count:,} more | | | |")
    body += ["", " ".join(map(_escape_markdown, list_notes(comparison)))]
    warnings = [
        f"\n> **Warning:** {_escape_markdown(warning)}" for warning in comparison.get_warnings()
    ]
    return "\n".join([*heading, *warnings, *body])


def _escape_markdown(text: str) -> str:
    """Escape markup. A word joiner stops GitHub from making a link or a mention."""
    text = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", escape_unprintable(text).strip())
    return re.sub(r"[@#]|:(?=//)|www(?=\.)", r"\g<0>&#8288;", text)
