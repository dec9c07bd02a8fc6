import wgpu
from scene_runner import IS_FIXED, SIZE, run_scenes

import framemeter as fm

device = wgpu.gpu.request_adapter_sync().request_device_sync()
shader = device.create_shader_module(
    code="""
    @vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        let position = vec2f(f32(i / 3u % 40u), f32(i / 120u)) / 21.0 - 1.0;
        return vec4f(position + vec2f(f32(i % 3u & 1u), f32(i % 3u >> 1u)) * 0.02, 0.0, 1.0);
    }
    @fragment fn fragment() -> @location(0) vec4f { return vec4f(1.0); }"""
)
pipeline = device.create_render_pipeline(
    layout=device.create_pipeline_layout(bind_group_layouts=[]),
    vertex={"module": shader},
    fragment={"module": shader, "targets": [{"format": "rgba8unorm"}]},
)
target = device.create_texture(
    size=(*SIZE, 1), format="rgba8unorm", usage="RENDER_ATTACHMENT|COPY_SRC"
)
COLOUR = {"view": target.create_view(), "load_op": "clear", "store_op": "store"}


def unbatched_draws():
    def draw():
        encoder = device.create_command_encoder()
        render_pass = encoder.begin_render_pass(color_attachments=[COLOUR])
        render_pass.set_pipeline(pipeline)
        if IS_FIXED:
            render_pass.draw(3 * 1000)
        for index in range(0 if IS_FIXED else 1000):
            render_pass.draw(3, 1, 3 * index)  # unbatched_draws
        render_pass.end()
        device.queue.submit([encoder.finish()])

    return draw


def gpu_readback():
    source, layout = {"texture": target}, {"bytes_per_row": SIZE[0] * 4}

    def draw():
        if not IS_FIXED:
            device.queue.read_texture(source, layout, target.size)  # gpu_readback

    return draw


def present_frame():
    device.queue.on_submitted_work_done_sync()
    fm.frame()


run_scenes(globals(), lambda: None, present_frame)
