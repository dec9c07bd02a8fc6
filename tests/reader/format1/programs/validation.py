"""A GL error, for the notes of `--validate`."""

import pyglet

pyglet.options.debug_gl = False
window = pyglet.window.Window(64, 64, vsync=False)
for frame in range(10):
    if frame in (3, 5):
        pyglet.gl.glEnable(12345)
    window.flip()
