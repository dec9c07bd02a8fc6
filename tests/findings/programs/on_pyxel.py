import itertools

import numpy as np
import pyxel
from scenes import FIXED, run_scenes

pyxel.init(100, 100, fps=240, headless=True)


def per_pixel_loop():
    pixels = np.ctypeslib.as_array(pyxel.screen.data_ptr())
    for frame in itertools.count():
        if FIXED:
            pixels[:] = frame % 16
        else:
            for x, y in itertools.product(range(100), repeat=2):
                pyxel.pset(x, y, frame % 16)  # per-pixel-loop
        yield


run_scenes(globals(), pyxel.flip, present_waits=True)
