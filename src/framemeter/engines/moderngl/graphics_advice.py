"""moderngl's rows for the rules of graphics findings."""

from framemeter.findings.graphics_advice import FixPhrase, ThinWrappers
from framemeter.format.schema.findings import FindingId

ADVICE = (
    ThinWrappers(
        draws=("moderngl:VertexArray.render",),
        buffer_writes=("moderngl:Buffer.",),
        reads=("moderngl:",),
    ),
    FixPhrase(FindingId.BUFFER_STALL, "its `orphan()`", callee_prefix="moderngl"),
    FixPhrase(
        FindingId.GL_LEAK,
        'call its `release()`, or set `ctx.gc_mode = "auto"`. By default moderngl does not release '
        "what Python collects",
        callee_prefix="moderngl",
    ),
    FixPhrase(
        FindingId.GPU_READBACK,
        "as a texture. If every frame's pixels are needed, avoid the wait by `read_into` one of "
        "two buffers in turn, and taking the frame before from the other",
        callee_prefix="moderngl",
    ),
)
