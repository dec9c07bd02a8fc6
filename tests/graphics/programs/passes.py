"""A wgpu device with no window, and something to draw with it."""

import wgpu

SHADER = """
@vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(i & 1u), f32(i >> 1u)) * SIDE - 1.0, 0.0, 1.0);
}
@fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    var colour = at;
    for (var i = 0; i < STEPS; i++) { colour = sin(colour + at); }
    return colour;
}"""

device = wgpu.gpu.request_adapter_sync().request_device_sync()
target = device.create_texture(size=(256, 256, 1), format="rgba8unorm", usage="RENDER_ATTACHMENT")
colour = {"view": target.create_view(), "load_op": "clear", "store_op": "store"}


def create_pipeline(side, steps):
    code = SHADER.replace("SIDE", str(side)).replace("STEPS", str(steps))
    shader = device.create_shader_module(code=code)
    return device.create_render_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[]),
        vertex={"module": shader},
        primitive={"topology": "triangle-strip"},
        fragment={"module": shader, "targets": [{"format": "rgba8unorm"}]},
    )


small, heavy = create_pipeline(0.01, 0), create_pipeline(2.0, 40)


def render(pipeline, draw=lambda render_pass: render_pass.draw(4)):
    encoder = device.create_command_encoder()
    render_pass = encoder.begin_render_pass(color_attachments=[colour])
    render_pass.set_pipeline(pipeline)
    draw(render_pass)
    render_pass.end()
    device.queue.submit([encoder.finish()])


def finish():
    device.queue.on_submitted_work_done_sync()
