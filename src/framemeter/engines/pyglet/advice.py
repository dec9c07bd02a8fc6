"""The fixes that findings suggest for pyglet."""

from framemeter.findings.redundant_call_rules import CallAdvice
from framemeter.findings.repeated_calls.rules import REUSE_LABEL
from framemeter.format.schema.findings import FindingId

ADVICE = (CallAdvice(FindingId.REPEATED_TEXT, "pyglet.text.", fix=REUSE_LABEL),)
