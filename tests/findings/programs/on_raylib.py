import importlib.util
import itertools
from pathlib import Path

import numpy as np
import pyray
import raylib
from PIL import Image
from scenes import FIXED, run_scenes

pyray.set_trace_log_level(pyray.LOG_ERROR)
pyray.init_window(200, 150, "findings")
Image.effect_noise((300, 300), 50).convert("RGB").save("ship.png")
FONT = str(Path(importlib.util.find_spec("pygame").origin).with_name("freesansbold.ttf"))


def load_in_loop():
    while True:
        if not FIXED:
            pyray.unload_image(pyray.load_image("ship.png"))  # load-in-loop
        yield


def raw_load():
    while True:
        if not FIXED:
            raylib.UnloadImage(raylib.LoadImage(b"ship.png"))  # raw-load
        yield


def font_in_loop():
    while True:
        if not FIXED:
            pyray.unload_font(pyray.load_font(FONT))  # font-in-loop
        yield


def per_pixel_loop():
    image = pyray.gen_image_color(40, 40, pyray.BLACK)
    pixels = np.frombuffer(pyray.ffi.buffer(image.data, 40 * 40 * 4), np.uint8).reshape(-1, 4)
    for frame in itertools.count():
        if FIXED:
            pixels[:] = (frame % 256, 0, 0, 255)
        else:
            for x, y in itertools.product(range(40), repeat=2):
                pyray.image_draw_pixel(image, x, y, (frame % 256, 0, 0, 255))  # per-pixel-loop
        yield


def present_frame():
    pyray.begin_drawing()
    pyray.end_drawing()


run_scenes(globals(), present_frame)
