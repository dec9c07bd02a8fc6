"""A scene for the experiments of `framemeter bottleneck`."""

import pyglet

window = pyglet.window.Window(512, 512, vsync=False)
rectangle = pyglet.shapes.Rectangle(0, 0, 512, 512, (255, 0, 0, 100))
while True:
    window.clear()
    for _ in range(10):
        rectangle.draw()
    window.flip()
