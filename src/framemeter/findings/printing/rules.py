"""Reports printing and logging in every frame."""

from framemeter.findings.redundant_call_rules import CallAdvice, create_rules
from framemeter.format.schema.findings import FindingId

RULES = create_rules(
    CallAdvice(
        FindingId.PRINT_IN_LOOP,
        "logging",
        message="A message is logged in every frame.",
        fix="Raise the logger's level, or log only when something changes.",
    ),
    CallAdvice(
        FindingId.PRINT_IN_LOOP,
        message="Text is printed in every frame, and the frame waits for whatever shows it.",
        fix="Remove the call, or print only when the value changes. To watch a number, use "
        "framemeter.gauge().",
    ),
)
