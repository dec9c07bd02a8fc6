"""pyglet's rows for the rules of graphics findings."""

from framemeter.findings.graphics_advice import (
    BatchDrawCall,
    ErrorCheckSetting,
    FixPhrase,
    SingleDrawCall,
    ThinWrappers,
)
from framemeter.format.schema.findings import FindingId

_BATCH = BatchDrawCall(
    r"pyglet\.graphics[\w.]*:\w*Batch\.draw",
    {
        None: "`pyglet.resource.image` or a `pyglet.image.atlas.TextureBin`",
        "pyglet 3": "`pyglet.resource.texture` or a `pyglet.graphics.atlas.TextureBin`",
    },
)
_SUBJECT = "sprites, shapes or labels"
_BATCH_FIX = (
    "Make them with `batch=batch`, for one `pyglet.graphics.Batch`, and call `batch.draw()` once. "
    "Where they overlap, keep their order with `Group(order=...)`."
)

ADVICE = (
    ThinWrappers(draws=("pyglet.graphics.vertexdomain:",), reads=("pyglet.image",)),
    _BATCH,
    SingleDrawCall(r"pyglet\.sprite:\w+\.draw", _SUBJECT, _BATCH_FIX, atlas=_BATCH),
    SingleDrawCall(r"pyglet\.(shapes|text)[\w.]*:\w+\.draw", _SUBJECT, _BATCH_FIX),
    ErrorCheckSetting("pyglet.gl.", "pyglet", "pyglet", "pyglet.options.debug_gl = False"),
    ErrorCheckSetting("pyglet.libs.", "pyglet", "pyglet", "pyglet.options.debug_api = False"),
    FixPhrase(
        FindingId.GL_LEAK,
        "call its `delete()`, and drop every reference to it",
        callee_prefix="pyglet",
    ),
    FixPhrase(
        FindingId.GPU_READBACK, "by drawing into a framebuffer's texture", callee_prefix="pyglet"
    ),
)
