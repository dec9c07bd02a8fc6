import time

import glfw
import scenario
from OpenGL import GL


def on_key(window, key, scancode, action, modifiers):
    scenario.log_input(chr(key).lower() + " up" * (action == glfw.RELEASE))


def on_button(window, button, action, modifiers):
    scenario.log_input("click" + " up" * (action == glfw.RELEASE))


glfw.init()
window = glfw.create_window(*scenario.SIZE, scenario.TITLE, None, None)
glfw.make_context_current(window)
glfw.swap_buffers(window)
# These are set after the first present, so they replace the overlay's callbacks.
glfw.set_key_callback(window, on_key)
glfw.set_mouse_button_callback(window, on_button)
glfw.set_scroll_callback(window, lambda *_: scenario.log_input("wheel"))
while True:
    scenario.update()
    GL.glClearColor(*(value / 255 for value in scenario.GREEN), 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    glfw.swap_buffers(window)
    glfw.poll_events()
    time.sleep(1 / 30)
