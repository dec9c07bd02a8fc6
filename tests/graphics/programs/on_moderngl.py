from array import array

from quads import Quads

import framemeter as fm

quads = Quads()
context = quads.context
indexed = quads.create_quad(index_buffer=context.buffer(array("I", [0, 1, 2, 3])))
commands = context.buffer(array("I", [4, 1, 0, 0, 0]))
textures = [context.texture((4, 4), 4) for _ in range(2)]
other_target = context.simple_framebuffer((256, 256))
while True:
    quads.target.use()
    textures[0].use()
    quads.small.render()
    quads.small.render(instances=5)  # same
    textures[1].use()
    quads.small.render()
    context.line_width = 2.0
    context.depth_func = "<"
    quads.small.render_indirect(commands)
    indexed.render()
    other_target.use()
    indexed.render()
    context.depth_func = ">"
    context.buffer(bytes(100)).release()
    context.buffer(reserve=64)
    textures[1].write(bytes(64))
    fm.frame()
