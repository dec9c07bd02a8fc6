import sys

import glfw
from OpenGL import GL
from OpenGL.GL import glDrawArrays

import framemeter as fm

glfw.init()
window = glfw.create_window(64, 64, "", None, None)
glfw.make_context_current(window)
shape = GL.glGenLists(1)
GL.glNewList(shape, GL.GL_COMPILE)
GL.glEnable(GL.GL_BLEND)
GL.glEndList()


def draw():
    GL.glBegin(GL.GL_POINTS)
    GL.glVertex2f(0, 0)
    GL.glEnd()
    GL.glDisable(GL.GL_BLEND)
    GL.glCallList(shape)
    glDrawArrays(GL.GL_TRIANGLES, 0, 3)
    GL.glDrawElements(GL.GL_TRIANGLES, 3, GL.GL_UNSIGNED_INT, [0, 1, 2])
    glfw.swap_buffers(window)


draw()
if len(sys.argv) > 1:
    fm.start(sys.argv[1])
for _ in range(20):
    draw()
