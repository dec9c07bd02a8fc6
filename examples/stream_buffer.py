"""400 trails whose vertices are new in every frame. It needs moderngl and pygame-ce.

    framemeter run -o before.fmeter examples/stream_buffer.py before
    framemeter run -o after.fmeter examples/stream_buffer.py after
    framemeter compare before.fmeter after.fmeter

The variants `rewrite` and `discard` are also worth measuring on your driver.
"""

import sys
import zlib

import moderngl
import numpy as np
import pygame

from framemeter.render import StreamBuffer

SIZE = (640, 400)
TRAIL_COUNT, POINTS_PER_TRAIL, STRIDE = 400, 8, 8
VERTEX_SHADER = """#version 330
in vec2 position;
void main() { gl_Position = vec4(position, 0, 1); }"""
FRAGMENT_SHADER = """#version 330
out vec4 color;
void main() { color = vec4(1, 0.7, 0.3, 1); }"""


def use_new_buffers(context, program):
    """A new buffer for each draw."""

    def draw_trail(trail):
        buffer = context.buffer(trail)
        line = context.vertex_array(program, buffer, "position")
        line.render(moderngl.LINE_STRIP)
        line.release()
        buffer.release()

    return draw_trail


def use_overwritten_buffer(context, program):
    """One buffer, overwritten while the last draw may still be reading it."""
    buffer = context.buffer(reserve=POINTS_PER_TRAIL * STRIDE, dynamic=True)
    line = context.vertex_array(program, buffer, "position")

    def draw_trail(trail):
        buffer.write(trail)
        line.render(moderngl.LINE_STRIP)

    return draw_trail


def use_stream_buffer(context, program, mode="ring", trail_capacity=3 * TRAIL_COUNT):
    buffer = context.buffer(reserve=trail_capacity * POINTS_PER_TRAIL * STRIDE, dynamic=True)
    line = context.vertex_array(program, buffer, "position")
    stream = StreamBuffer(buffer, stride=STRIDE, mode=mode)

    def draw_trail(trail):
        line.render(moderngl.LINE_STRIP, first=stream.write(trail), vertices=POINTS_PER_TRAIL)

    return draw_trail


def use_discard_mode(context, program):
    return use_stream_buffer(context, program, mode="discard", trail_capacity=1)


def compute_trails(frame):
    speeds = np.linspace(0.1, 0.95, TRAIL_COUNT)[:, None]
    angles = (frame - np.arange(POINTS_PER_TRAIL)) * 0.02 * speeds + np.arange(TRAIL_COUNT)[
        :, None
    ] * 2.4
    return np.dstack([np.cos(angles) * speeds, np.sin(angles) * speeds]).astype("f4")


def main(variant="after", frame_count=600):
    pygame.display.init()
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
    pygame.display.set_mode(SIZE, pygame.OPENGL | pygame.DOUBLEBUF)
    context = moderngl.create_context()
    variants = {
        "before": use_new_buffers,
        "rewrite": use_overwritten_buffer,
        "after": use_stream_buffer,
        "discard": use_discard_mode,
    }
    draw_trail = variants[variant](context, context.program(VERTEX_SHADER, FRAGMENT_SHADER))

    def draw_frame(frame):
        context.clear(0.1, 0.1, 0.2)
        for trail in compute_trails(frame):
            draw_trail(trail)

    for frame in range(int(frame_count)):
        if pygame.event.get(pygame.QUIT):
            break
        draw_frame(frame)
        pygame.display.flip()
    draw_frame(int(frame_count))
    print("Checksum of the last frame:", zlib.crc32(context.screen.read()))


if __name__ == "__main__":
    main(*sys.argv[1:])
