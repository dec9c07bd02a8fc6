"""Draws one scene in each sort mode with OpenGL, following docs/render.md."""

import random

import moderngl
import numpy as np

from framemeter.render import DrawList

SIDE = 128
context = moderngl.create_context(standalone=True, backend="egl")
target = context.simple_framebuffer((SIDE, SIDE))
target.use()
program = context.program(
    """#version 330
    in vec4 rect; in float z;
    void main() {
        vec2 pixel = rect.xy + vec2(gl_VertexID & 1, gl_VertexID >> 1) * rect.zw;
        gl_Position = vec4((pixel / 64 - 1) * vec2(1, -1), z, 1);
    }""",
    "#version 330\nuniform vec4 color; out vec4 result; void main() { result = color; }",
)
rects, zs = context.buffer(reserve=1 << 16), context.buffer(reserve=1 << 16)
quads = context.vertex_array(program, [(rects, "4f/i", "rect"), (zs, "f/i", "z")])
COLORS = [(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 0.5), (1, 1, 0, 0.25)]


def render_scene(sort, depth_count):
    rng, world = random.Random(1), DrawList(sort)
    groups = [world, world.group(clip=(10, 20, 70, 50), offset=(3.3, 4))]
    for _ in range(600):
        color, rect = rng.choice(COLORS), (rng.uniform(-9, SIDE), rng.uniform(-9, SIDE), 12, 9)
        rng.choice(groups).add(color, rect, depth=rng.randrange(depth_count), opaque=color[3] == 1)
    target.scissor, target.depth_mask = None, True
    target.use()
    target.clear()
    context.enable_only(moderngl.BLEND | moderngl.DEPTH_TEST * (sort == "front_to_back"))
    batches = world.batches((0.4, -2, SIDE, SIDE))
    for batch in batches:
        x, y, width, height = batch.clip
        target.scissor, target.depth_mask = (x, SIDE - y - height, width, height), batch.opaque
        program["color"] = batch.texture
        rects.write(batch.rects)
        zs.write(batch.z)
        quads.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(batch.items))
    return target.read(), len(batches)


for reference_sort, sort, depth_count in [
    ("submitted", "texture", 1),
    ("back_to_front", "front_to_back", 5),
]:
    (expected, reference_draw_count), (actual, draw_count) = (
        render_scene(reference_sort, depth_count),
        render_scene(sort, depth_count),
    )
    assert len(np.unique(np.frombuffer(expected, np.uint8))) > 10
    assert actual == expected, sort
    assert draw_count < reference_draw_count, (sort, draw_count, reference_draw_count)
