"""Writes the viewer and its data as one HTML page that needs no server."""

from typing import BinaryIO

from framemeter.reader.timeline import Timeline
from framemeter.viewer import standalone
from framemeter.viewer.source import SnippetLoader


def write_page(timeline: Timeline, file: BinaryIO, include_source: bool = False) -> list[str]:
    """Return a notice for each source file that the page includes, or could not include."""
    snippets = SnippetLoader(timeline.capture, enabled=include_source)
    standalone.write_capture(timeline, file, snippets)
    if not include_source:
        return []
    notices = [f"Included source lines from {name}" for name in sorted(snippets.included_files)]
    notices += [
        f"No source from {name}. {reason}"
        for name, reason in sorted(snippets.missing_files.items())
    ]
    return notices or ["No source was included: no cause or finding has a line."]
