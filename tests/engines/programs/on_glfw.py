import time

import glfw
import scenario
from glfw import swap_buffers
from OpenGL import GL

glfw.init()
window = glfw.create_window(160, 120, "glfw", None, None)
glfw.make_context_current(window)
glfw.swap_interval(0)
while not scenario.is_finished():
    start_time = time.perf_counter()
    scenario.update()
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    scenario.draw()
    swap_buffers(glfw.get_current_context())
    glfw.poll_events()
    time.sleep(max(start_time + 1 / scenario.RATE - time.perf_counter(), 0))
glfw.terminate()
