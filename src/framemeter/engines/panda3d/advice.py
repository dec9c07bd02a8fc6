"""The fixes that findings suggest for Panda3D."""

from framemeter.findings.pixel_loops.rules import USE_ARRAY
from framemeter.findings.redundant_call_rules import CallAdvice
from framemeter.findings.repeated_loads.rules import LOAD_ONCE
from framemeter.format.schema.findings import FindingId

ADVICE = (
    CallAdvice(
        FindingId.LOAD_IN_LOOP,
        "Loader.loadModel",
        fix=f"{LOAD_ONCE} make each copy with model.copyTo(parent).",
    ),
    CallAdvice(
        FindingId.PER_PIXEL_LOOP,
        "PNMImage.",
        fix=f"{USE_ARRAY}, and upload that with Texture.set_ram_image.",
    ),
)
