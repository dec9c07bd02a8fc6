"""Loads the source lines around a site, if the file's hash proves that it is the one that ran."""

from framemeter.reader.capture import Capture
from framemeter.reader.model import Site
from framemeter.reader.source_locator import SourceMatch, find_source
from framemeter.viewer.responses import MissingSource, SourceSnippet

CONTEXT_LINES = 3
MAX_LINE_LENGTH = 200
_NOT_INCLUDED = "This page holds no source. Export it with --include-source to add that."
_NO_HASH = "The capture has no hash of this file, so its source cannot be verified or shown."
_NOT_FOUND = "Its source was not found. Run framemeter in the project's directory."
_MISMATCHES = {
    SourceMatch.EDITED: "The file has changed since this recording, so its source is not shown.",
    SourceMatch.DIFFERENT: "The local file is not the one that ran, so it is not shown.",
}


class SnippetLoader:
    """Loads snippets, and records the files that it included and why it omitted the others."""

    def __init__(self, capture: Capture, enabled: bool) -> None:
        self._capture, self._enabled = capture, enabled
        self.included_files: set[str] = set()
        self.missing_files: dict[str, str] = {}

    def get_snippet(self, site: Site) -> SourceSnippet | MissingSource | None:
        """Return None if `site` is not a line in user code."""
        if not site.is_user_code or site.line < 1:
            return None
        name = self._capture.get_relative_path(site)
        if not self._enabled:
            return MissingSource(reason=_NOT_INCLUDED)
        if name not in self._capture.source_hashes:
            return self._record_missing(name, _NO_HASH)
        source = find_source(self._capture, name)
        if source is None or source.match != SourceMatch.IDENTICAL:
            return self._record_missing(name, _MISMATCHES[source.match] if source else _NOT_FOUND)
        first_line, last_line = max(site.line - CONTEXT_LINES, 1), site.line + CONTEXT_LINES
        lines = source.text.removesuffix("\n").split("\n")[first_line - 1 : last_line]
        if first_line + len(lines) <= site.line:
            return None
        self.included_files.add(name)
        lines = [text.rstrip().expandtabs(4)[:MAX_LINE_LENGTH] for text in lines]
        return SourceSnippet(first_line=first_line, line=site.line, lines=lines)

    def _record_missing(self, name: str, reason: str) -> MissingSource:
        self.missing_files[name] = reason
        return {"reason": reason}
