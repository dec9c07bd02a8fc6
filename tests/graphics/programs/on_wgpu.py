from array import array

from passes import device, finish, render, small

import framemeter as fm

indices = device.create_buffer_with_data(data=array("I", [0, 1, 2, 3]), usage="INDEX|COPY_DST")
commands = device.create_buffer_with_data(data=array("I", [4, 1, 0, 0]), usage="INDIRECT")
bundle_encoder = device.create_render_bundle_encoder(color_formats=["rgba8unorm"])
bundle_encoder.set_pipeline(small)
bundle_encoder.draw(4)
bundle = bundle_encoder.finish()


def draw(render_pass):
    render_pass.draw(vertex_count=4, instance_count=5)
    render_pass.draw_indirect(commands, 0)
    render_pass.execute_bundles([bundle, bundle])


while True:
    render(small, draw)
    device.queue.write_buffer(indices, 0, bytes(12))
    device.create_sampler()
    finish()
    fm.frame()
