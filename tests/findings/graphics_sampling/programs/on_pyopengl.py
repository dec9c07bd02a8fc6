import glfw
import OpenGL  # gl_error_checks
from scene_runner import IS_FIXED, SCENES, SIZE, get_colour, list_positions, run_scenes

OpenGL.ERROR_CHECKING = not (IS_FIXED and "gl_error_checks" in SCENES)

import numpy as np  # noqa: E402
from OpenGL import GL  # noqa: E402

glfw.init()
window = glfw.create_window(*SIZE, "", None, None)
glfw.make_context_current(window)
glfw.swap_interval(0)
GL.glOrtho(0, SIZE[0], 0, SIZE[1], -1, 1)
CORNERS = ((0, 0), (8, 0), (8, 8), (0, 8))


def create_texture(index):
    name = GL.glGenTextures(1)
    GL.glBindTexture(GL.GL_TEXTURE_2D, name)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_NEAREST)
    pixel = bytes(get_colour(index))
    GL.glTexImage2D(
        GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, 1, 1, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixel
    )
    return name


def create_single_draw(count):
    vertices = np.array([(x + i, y + j) for x, y in list_positions(count) for i, j in CORNERS], "f")

    def draw():
        GL.glEnableClientState(GL.GL_VERTEX_ARRAY)
        GL.glVertexPointer(2, GL.GL_FLOAT, 0, vertices)
        GL.glDrawArrays(GL.GL_QUADS, 0, len(vertices))

    return draw


def unbatched_draws():
    squares = list_positions(300)

    def draw():
        for x, y in squares:
            GL.glPushMatrix()
            GL.glTranslatef(x, y, 0)
            GL.glBegin(GL.GL_QUADS)  # unbatched_draws
            for corner in CORNERS:
                GL.glVertex2f(*corner)
            GL.glEnd()
            GL.glPopMatrix()

    return create_single_draw(300) if IS_FIXED else draw


def texture_switches():
    images, vertices = [create_texture(index) for index in range(100)], create_single_draw(300)
    vertices()
    GL.glEnable(GL.GL_TEXTURE_2D)

    def draw():
        for index in range(300):
            GL.glBindTexture(GL.GL_TEXTURE_2D, images[index % 100])
            GL.glDrawArrays(GL.GL_QUADS, 4 * index, 4)  # texture_switches

    return vertices if IS_FIXED else draw


def many_gl_calls():
    """No mistake: every call changes something."""

    def draw():
        for index in range(4000):
            GL.glScissor(0, 0, index, index)

    return draw


def redundant_state():
    if IS_FIXED:
        from framemeter.render import filter_gl

        filter_gl()

    def draw():
        for _ in range(4000):
            GL.glBlendFunc(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA)  # redundant_state

    return draw


def gpu_readback():
    def draw():
        for _ in range(0 if IS_FIXED else 2):
            GL.glReadPixels(0, 0, *SIZE, GL.GL_RGBA, GL.GL_FLOAT)  # gpu_readback

    return draw


def gl_leak():

    def draw():
        for _ in range(0 if IS_FIXED else 20):
            GL.glGenBuffers(1)  # gl_leak

    return draw


def present_frame():
    GL.glFinish()
    glfw.swap_buffers(window)


run_scenes(globals(), lambda: GL.glClear(GL.GL_COLOR_BUFFER_BIT), present_frame)
