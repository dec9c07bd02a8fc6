"""Reports files that are loaded repeatedly, and fonts that are built repeatedly."""

from framemeter.findings.redundant_call_rules import CallAdvice, create_rules
from framemeter.format.schema.findings import FindingId

LOAD_ONCE = "Load it once, before the loop or through a function with @functools.cache, and"

RULES = create_rules(
    CallAdvice(
        FindingId.FONT_IN_LOOP,
        condition=lambda record: not record.detail,
        message="{callee} builds the same font again and again, and its glyphs with it.",
    ),
    CallAdvice(
        FindingId.FONT_IN_LOOP,
        message='{callee} builds the same font, "{file_name}", again and again, and its glyphs '
        "with it.",
        fix="Build it once, outside the loop, or through a function with @functools.cache.",
    ),
    CallAdvice(
        FindingId.LOAD_IN_LOOP,
        condition=lambda record: not record.detail,
        message="{callee} loads the same data again and again.",
    ),
    CallAdvice(
        FindingId.LOAD_IN_LOOP,
        message='{callee} loads "{file_name}" again and again.',
        fix=f"{LOAD_ONCE} share it.",
    ),
    min_streak=1,  # one sample already spans many frames
)
