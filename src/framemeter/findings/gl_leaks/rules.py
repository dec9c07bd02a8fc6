"""The rule for GL objects that are created in every frame and never released."""

from collections.abc import Iterator

from framemeter.findings.finding import Finding, Rule, RuleContext
from framemeter.findings.graphics_evidence import GraphicsEvidence, get_line_ms
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GLLeakSummary, GraphicsCallKind

# Fewer frames than this may be a level that loads incrementally.
_MIN_FRAME_COUNT = 240


def _find_leaks(context: RuleContext) -> Iterator[Finding]:
    evidence = GraphicsEvidence(context)
    summary = evidence.capture.get_merged_record(GLLeakSummary)
    for line in evidence.list_lines(GraphicsCallKind.CREATE_OBJECT):
        leaks = [
            leak
            for leak in (summary.leaks if summary else ())
            if leak.frame_count >= _MIN_FRAME_COUNT
            and (evidence.shorten_path(leak.file), leak.line) == (line.file, line.line)
        ]
        # A line with no time runs the whole main loop, and is not the cause.
        if leaks and (line_ms := get_line_ms(line)):
            counts = [f"{leak.object_count:,} {leak.object_kind} objects" for leak in leaks]
            frame_count = max(leak.frame_count for leak in leaks)
            release = evidence.get_fix_phrase(
                FindingId.GL_LEAK, line, "pass it to the matching `glDelete` function"
            )
            yield line.create_finding(
                FindingId.GL_LEAK,
                line_ms,
                "This makes OpenGL objects in every frame, and they are never released.",
                f"It made at least {' and '.join(counts)} in {frame_count:,} frames.",
                "Make the object once, and write new contents into it. If it must be new each "
                f"time, {release}.",
                grows=True,
            )


RULES: dict[FindingId, Rule] = {FindingId.GL_LEAK: _find_leaks}
