import itertools

import pyglet
from PIL import Image
from scenes import FIXED, run_scenes

pyglet.options.debug_gl = False
window = pyglet.window.Window(200, 150, vsync=False)


def load_in_loop():
    Image.effect_noise((300, 300), 50).convert("RGB").save("ship.png")
    while True:
        if not FIXED:
            pyglet.image.load("ship.png")  # load-in-loop
        yield


def repeated_text():
    label = pyglet.text.Label("Press any key to start", x=10, y=10)
    score = pyglet.text.Label("", x=10, y=50)
    for frame in itertools.count():
        if not FIXED:
            label.delete()
            label = pyglet.text.Label("Press any key to start", x=10, y=10)  # repeated-text
        score.text = f"Score {frame}"
        label.draw()
        yield


def present_frame():
    window.dispatch_events()
    window.flip()


run_scenes(globals(), present_frame)
