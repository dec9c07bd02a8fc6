"""Scenes for benchmarks/graphics.py: `graphics_scenes.py ENGINE SCENE [LIMITER]`.

With FRAMES set, a scene runs that many frames and prints its median frame in ms.
"""

import json
import os
import statistics
import sys
import time
from array import array

import framemeter as fm

SIZE = (640, 360)
SPRITES = 1000
# A real GPU needs more to do than a software renderer.
SHADER_STEPS = int(os.environ.get("SHADER_STEPS", 6))
LAYERS = int(os.environ.get("LAYERS", 2))

VERTEX = """#version 330
uniform vec3 position;
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(position.xy + uv * position.z, 0, 1);
}"""
FRAGMENT = """#version 330
uniform sampler2D image;
uniform int steps;
in vec2 uv;
out vec4 colour;
void main() {
    colour = texture(image, uv);
    for (int i = 0; i < steps; i++) colour = sin(colour + uv.xyxy);
}"""
WGSL = """
@vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(i & 1u), f32(i >> 1u)) * SIDE - 1.0, 0.0, 1.0);
}
@fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    var colour = at;
    for (var i = 0; i < STEPS; i++) { colour = sin(colour + at); }
    return colour;
}"""


def simulate_cpu_work():
    return sum(n * n for n in range(100_000))


def get_scene_parameters(scene):
    """The number of draws, each one's side in clip space, and the shader's steps."""
    return {"cpu": (3, 0.05, 0), "fill": (LAYERS, 2.0, SHADER_STEPS), "calls": (SPRITES, 0.02, 0)}[
        scene
    ]


def create_moderngl_scene(scene):
    import moderngl

    context = moderngl.create_context(standalone=True, backend="egl")
    target = context.simple_framebuffer(SIZE)
    target.use()
    context.enable(moderngl.BLEND)
    program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    quad = context.vertex_array(program, [])
    images = [context.texture((16, 16), 4, bytes([shade] * 1024)) for shade in (90, 200)]
    draws, side, program["steps"] = get_scene_parameters(scene)
    position = program["position"]

    def draw_frame():
        target.clear()
        for n in range(draws):
            images[n & 1].use()
            position.value = (n % 40 / 21 * (side < 1) - 1, n // 40 / 13 - 1, side)
            quad.render(moderngl.TRIANGLE_STRIP, 4)
        context.finish()
        fm.frame()

    return draw_frame


def create_pyglet_scene(scene):
    import pyglet

    window = pyglet.window.Window(*SIZE, vsync=False)
    image = pyglet.image.SolidColorImagePattern((200, 90, 90, 255)).create_image(8, 8)
    sprites = [pyglet.sprite.Sprite(image, n % 40 * 16, n // 40 * 14) for n in range(SPRITES)]

    def draw_frame():
        window.clear()
        for sprite in sprites:
            sprite.draw()
        window.flip()

    return draw_frame


def create_wgpu_scene(scene):
    import wgpu

    device = wgpu.gpu.request_adapter_sync().request_device_sync()
    draws, side, steps = get_scene_parameters(scene)
    code = WGSL.replace("SIDE", str(side)).replace("STEPS", str(steps))
    shader = device.create_shader_module(code=code)
    blend = {"color": {"dst_factor": "src-alpha"}, "alpha": {}}
    pipeline = device.create_render_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[]),
        vertex={"module": shader},
        primitive={"topology": "triangle-strip"},
        fragment={"module": shader, "targets": [{"format": "rgba8unorm", "blend": blend}]},
    )
    target = device.create_texture(
        size=(*SIZE, 1), format="rgba8unorm", usage="RENDER_ATTACHMENT|COPY_SRC"
    )
    colour = {"view": target.create_view(), "load_op": "clear", "store_op": "store"}

    def draw_frame():
        encoder = device.create_command_encoder()
        render_pass = encoder.begin_render_pass(color_attachments=[colour])
        for _ in range(draws):
            render_pass.set_pipeline(pipeline)
            render_pass.draw(4)
        render_pass.end()
        device.queue.submit([encoder.finish()])
        device.queue.read_texture({"texture": target}, {"bytes_per_row": 256}, (1, 1, 1))
        fm.frame()

    return draw_frame


def main(engine, scene, limiter="none"):
    draw = globals()[f"create_{engine}_scene"](scene)
    frames = int(os.environ.get("FRAMES", 0))
    durations = array("d")
    while not frames or len(durations) < frames:
        start = time.perf_counter()
        if scene == "cpu":
            simulate_cpu_work()
        draw()
        durations.append(time.perf_counter() - start)
        if limiter == "sleep":
            time.sleep(max(start + 1 / 30 - time.perf_counter(), 0))
        while limiter == "spin" and time.perf_counter() < start + 1 / 30:
            pass
    print(json.dumps(statistics.median(durations[frames // 3 :]) * 1000))


if __name__ == "__main__":
    main(*sys.argv[1:])
