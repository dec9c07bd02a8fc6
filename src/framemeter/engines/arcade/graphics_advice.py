"""arcade's rows for the rules of graphics findings."""

from framemeter.findings.graphics_advice import FixPhrase, ImportOrder, SingleDrawCall, ThinWrappers
from framemeter.format.schema.findings import FindingId

ADVICE = (
    ThinWrappers(
        draws=("arcade.gl.",),
        buffer_writes=("arcade.gl.",),
        reads=("arcade.screenshot:", "arcade.gl."),
    ),
    SingleDrawCall(
        r"arcade\.draw\.rect:draw_(sprite|texture)\w*",
        "sprites",
        "Put them in an `arcade.SpriteList` as sprites, and call its `draw()` once.",
    ),
    SingleDrawCall(
        r"arcade\.draw\.\w+:draw_\w+",
        "shapes",
        "Build shapes that never change once, in an `arcade.shape_list.ShapeElementList`. For "
        "those that move or change colour, keep a `SpriteList` of `SpriteSolidColor` or "
        "`SpriteCircle`, or a `Batch` of `pyglet.shapes`. Then draw each list with one call.",
    ),
    SingleDrawCall(
        r"arcade\.text:Text\.draw",
        "texts",
        "Make them with `batch=batch`, for one `pyglet.graphics.Batch`, and call `batch.draw()` "
        "once.",
    ),
    ImportOrder("arcade", "pyglet"),
    FixPhrase(FindingId.BUFFER_STALL, "its `orphan()`", callee_prefix="arcade"),
    FixPhrase(
        FindingId.GL_LEAK,
        "drop every reference to it. With a loop of your own, call `ctx.gc()` each frame",
        callee_prefix="arcade",
    ),
    FixPhrase(
        FindingId.GPU_READBACK, "by drawing into a framebuffer's texture", callee_prefix="arcade"
    ),
)
