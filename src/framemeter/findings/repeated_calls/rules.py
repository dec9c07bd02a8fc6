"""Reports calls that repeat the previous frame's work."""

from framemeter.findings.redundant_call_rules import CallAdvice, create_rules
from framemeter.format.schema.findings import FindingId

REUSE_LABEL = "Make the label once and keep it. Set its .text when that changes."

RULES = create_rules(
    CallAdvice(
        FindingId.MASK_REBUILT,
        message="{callee} builds the mask of an unchanged {detail} surface in every frame.",
        fix="Build the mask once, where the image is set, and keep it.",
    ),
    CallAdvice(
        FindingId.REPEATED_TEXT,
        message="{callee} lays out the same text again in every frame.",
        fix="Keep one label for each text, and assign .text only when the text has changed.",
    ),
    CallAdvice(
        FindingId.REPEATED_TRANSFORM,
        message="{callee} works out the same result from an unchanged {detail} surface in every "
        "frame.",
        fix="Do it once and keep the result. If the arguments can change, redo it only when they "
        "do, or keep a result for each in a dict.",
    ),
    CallAdvice(
        FindingId.SURFACE_PER_FRAME,
        message="A new {detail} surface is made in every frame, and thrown away.",
        fix="Make it once, outside the loop. If what it shows does not change, fill it once too.",
    ),
    CallAdvice(
        FindingId.UNCONVERTED_SURFACE,
        message="{callee} is given a surface ({detail}) in another pixel format, and converts it "
        "anew each time.",
        fix="Convert each image to the display's format where it is loaded.",
    ),
)
