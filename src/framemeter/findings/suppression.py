"""The comment `# framemeter: ignore[id]`, which suppresses a finding at one statement."""

import functools
import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterable

from framemeter.findings.finding import Finding
from framemeter.reader.capture import Capture
from framemeter.reader.source_locator import find_source

ALL_IDS = "*"
_COMMENT = re.compile(r"#\s*framemeter\s*:\s*ignore\b(?:\s*\[([^\]]*)\]?)?", re.IGNORECASE)
_LAYOUT_TOKENS = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


def remove_suppressed(capture: Capture, findings: Iterable[Finding]) -> list[Finding]:
    @functools.cache
    def read_suppressions(file: str) -> dict[int, set[str]]:
        # The comment is added after the recording, so the source hash need not match.
        source = find_source(capture, file)
        return parse_suppressions(source.text) if source else {}

    def is_suppressed(finding: Finding) -> bool:
        if finding.file is None or finding.line is None:
            # Without a line, the finding's id may be in any comment of the main script.
            suppressions = read_suppressions(capture.info.program or "")
            return any(finding.id in ids for ids in suppressions.values())
        ids = read_suppressions(finding.file).get(finding.line, set())
        return finding.id in ids or ALL_IDS in ids

    return [finding for finding in findings if not is_suppressed(finding)]


def parse_suppressions(source: str) -> dict[int, set[str]]:
    """Return the suppressed ids by line. A comment covers its statement, or else the next one."""
    if not _COMMENT.search(source):
        return {}
    ids_by_line: dict[int, set[str]] = defaultdict(set)
    ids: set[str] = set()
    first_line = 0
    try:
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            line = token.start[0]
            if token.type == tokenize.COMMENT:
                if match := _COMMENT.search(token.string):
                    id_list = ALL_IDS if match[1] is None else match[1]
                    ids.update(id_list.lower().replace("_", "-").replace(",", " ").split())
                    first_line = first_line or line
            elif token.type in (tokenize.NEWLINE, tokenize.ENDMARKER):
                if ids:
                    for covered_line in range(first_line, line + 1):
                        ids_by_line[covered_line] |= ids
                ids, first_line = set(), 0
            elif token.type not in _LAYOUT_TOKENS:
                first_line = first_line or line
    except tokenize.TokenError, SyntaxError:
        pass  # in a file that is being edited, the comments before the error still apply
    return dict(ids_by_line)
