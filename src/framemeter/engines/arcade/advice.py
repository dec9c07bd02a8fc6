"""The fixes that findings suggest for arcade."""

from framemeter.findings.redundant_call_rules import CallAdvice
from framemeter.findings.repeated_calls.rules import REUSE_LABEL
from framemeter.format.schema.findings import FindingId

ADVICE = (
    CallAdvice(FindingId.REPEATED_TEXT, "arcade.Text", fix=REUSE_LABEL),
    CallAdvice(
        FindingId.REPEATED_TEXT,
        "arcade.draw_text",
        fix="Make an arcade.Text for each, once, and call its draw(). Set its .text when that "
        "changes.",
    ),
)
