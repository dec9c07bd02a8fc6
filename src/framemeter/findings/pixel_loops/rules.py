"""Reports Python loops that read or write one pixel at a time."""

from framemeter.findings.redundant_call_rules import CallAdvice, create_rules
from framemeter.format.schema.findings import FindingId

USE_ARRAY = "Work on the pixels as one NumPy array"

RULES = create_rules(
    CallAdvice(
        FindingId.PER_PIXEL_LOOP,
        message="A Python loop calls {callee} for one pixel at a time.",
        fix=f"{USE_ARRAY}.",
    )
)
