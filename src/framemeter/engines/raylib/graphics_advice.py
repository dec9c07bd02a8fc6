"""raylib's rows for the rules of graphics findings."""

from framemeter.findings.graphics_advice import DeferredDrawing, FixPhrase, ThinWrappers
from framemeter.format.schema.findings import FindingId

ADVICE = (
    ThinWrappers(reads=("pyray",)),
    DeferredDrawing(
        "raylib",
        r"(?i)draw_?(texture|billboard)",
        "Pack the images with `framemeter atlas`, and draw its parts with `draw_texture_rec`. Or "
        "draw all that share a texture together, as `framemeter.render.DrawList` orders them.",
    ),
    FixPhrase(FindingId.GL_LEAK, "pass it to the matching `unload_` function", library="raylib"),
    FixPhrase(FindingId.GPU_READBACK, "in a render texture", library="raylib"),
)
