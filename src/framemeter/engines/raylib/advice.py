"""The fixes that findings suggest for raylib."""

from framemeter.findings.pixel_loops.rules import USE_ARRAY
from framemeter.findings.redundant_call_rules import CallAdvice
from framemeter.format.schema.findings import FindingId

ADVICE = (
    CallAdvice(
        FindingId.PER_PIXEL_LOOP,
        ("raylib.", "pyray."),
        fix=f"{USE_ARRAY}, and upload that with update_texture.",
    ),
)
