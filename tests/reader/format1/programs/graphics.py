"""Unbatched draws, redundant state, a leak and a RenderDoc capture, on pyglet."""

import pyglet
from pyglet import gl

from framemeter.graphics.renderdoc import capture_next_frame

window = pyglet.window.Window(128, 128, vsync=False)
image = pyglet.image.ImageData(8, 8, "RGBA", bytes(256))
sprites, textures = [pyglet.sprite.Sprite(image, x, x) for x in range(40)], []
for frame in range(270):
    window.clear()
    for sprite in sprites:
        sprite.draw()
    for _ in range(1500):
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
    textures += [pyglet.image.Texture.create(8, 8) for _ in range(5)]
    if frame == 5:
        capture_next_frame()
    window.flip()
