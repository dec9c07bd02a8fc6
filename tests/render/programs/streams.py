"""Draws a distinct color in each pixel of a row, with many draw calls through one small buffer."""

import ctypes
import random
import sys
from array import array

library, mode = sys.argv[1:]
WIDTH, STRIDE = 1024, 12
if library == "pyglet":
    import pyglet

    window = pyglet.window.Window(8, 8, visible=False)
    gl = pyglet.gl
else:
    import glfw
    from OpenGL import GL as gl

    glfw.init()
    glfw.make_context_current(glfw.create_window(8, 8, "", None, None))

import moderngl  # noqa: E402

from framemeter.render import StreamBuffer  # noqa: E402

context = moderngl.create_context()
target = context.simple_framebuffer((WIDTH, 1))
target.use()
target.clear()
program = context.program(
    """#version 330
    in vec3 point; out vec2 shade;
    void main() {
        shade = point.yz / 255;
        gl_Position = vec4((point.x + .5) / 512 - 1, 0, 0, 1);
    }""",
    "#version 330\nin vec2 shade; out vec4 color; void main() { color = vec4(shade, 1, 1); }",
)
if library == "moderngl":
    buffer = context.buffer(reserve=250)
    stream = StreamBuffer(buffer, stride=STRIDE, mode=mode)
else:
    name = ctypes.c_uint()
    gl.glGenBuffers(1, ctypes.byref(name))
    stream = StreamBuffer.from_gl(gl, name.value, 250, stride=STRIDE, mode=mode)
    buffer = context.external_buffer(name.value, 250)
points = context.vertex_array(program, buffer, "point")

rng, x = random.Random(1), 0
while x < WIDTH:
    count = 90 if 500 < x < 520 else rng.randrange(1, 9)  # one write exceeds the buffer's size
    data = array(
        "f",
        [
            component
            for column in range(x, x + count)
            for component in (column, column % 256, column // 256)
        ],
    )
    points.render(moderngl.POINTS, first=stream.write(data), vertices=count)
    x += count
assert target.read() == bytes(
    component for column in range(WIDTH) for component in (column % 256, column // 256, 255)
)
assert context.error == "GL_NO_ERROR"
