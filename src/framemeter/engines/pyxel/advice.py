"""The fixes that findings suggest for Pyxel."""

from framemeter.findings.pixel_loops.rules import USE_ARRAY
from framemeter.findings.redundant_call_rules import CallAdvice
from framemeter.format.schema.findings import FindingId

ADVICE = (
    CallAdvice(
        FindingId.PER_PIXEL_LOOP,
        ("pyxel.", "Image."),
        fix=f"{USE_ARRAY}, over the image's data_ptr().",
    ),
)
