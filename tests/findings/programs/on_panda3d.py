import itertools
import zlib

from direct.showbase.ShowBase import ShowBase
from panda3d.core import PNMImage, load_prc_file_data
from scenes import FIXED, SCENES, run_scenes

load_prc_file_data("", "audio-library-name null\nmodel-cache-dir\nwin-size 320 200\nsync-video 0")
if not {"unbatched-draws", "moving-models", "print-checksums"} & set(SCENES):
    load_prc_file_data("", "window-type none")
base = ShowBase()


def load_in_loop():
    smiley = base.loader.loadModel("models/smiley")
    while True:
        for _ in range(10):
            if FIXED:
                smiley.copyTo(base.render).removeNode()
            else:
                base.loader.loadModel("models/smiley").removeNode()  # load-in-loop
        yield


def per_pixel_loop():
    image = PNMImage(60, 60)
    for frame in itertools.count():
        if FIXED:
            image.fill(frame / 1000, 0, 0)
        else:
            for x, y in itertools.product(range(60), repeat=2):
                image.setXel(x, y, frame / 1000, 0, 0)  # per-pixel-loop
        yield


def create_boxes():
    level, box = base.render.attach_new_node("level"), base.loader.loadModel("models/box")
    for n in range(1000):
        box.copyTo(level).setPos(n % 40 - 20, 100, n // 40 - 12)  # unbatched-draws
    return level


def unbatched_draws():
    level = create_boxes()
    if FIXED:
        level.clear_model_nodes()
        level.flatten_strong()
    while True:
        yield


def moving_models():
    """Not a mistake: models that move cannot be merged."""
    models = create_boxes().children
    for frame in itertools.count():
        for model in models:
            model.setH(frame)
        yield


def print_checksums():
    """Prints a checksum of each frame of a static scene that depends on the depth test."""
    for depth in (10, 11):
        base.loader.loadModel("models/smiley").copyTo(base.render).setPos(depth - 10, depth, 0)
    yield from range(3)
    while True:
        print(zlib.crc32(base.win.get_screenshot().get_ram_image()))
        yield


run_scenes(globals(), base.taskMgr.step)
