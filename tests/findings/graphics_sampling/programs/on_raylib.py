import pyray
from scene_runner import IS_FIXED, SIZE, get_colour, list_positions, run_scenes

pyray.set_trace_log_level(pyray.LOG_ERROR)
pyray.init_window(*SIZE, "")
IMAGE = pyray.gen_image_color(8, 8, get_colour(1))


def texture_switches():
    textures = [pyray.load_texture_from_image(IMAGE) for _ in range(1 if IS_FIXED else 100)]
    sprites = [
        (textures[index % len(textures)], *position)
        for index, position in enumerate(list_positions(240))
    ]

    def draw():
        for texture, x, y in sprites:
            pyray.draw_texture(texture, x, y, pyray.WHITE)  # texture_switches

    return draw


def gpu_readback():
    def draw():
        if not IS_FIXED:
            pyray.unload_image(pyray.load_image_from_screen())  # gpu_readback

    return draw


def gl_leak():

    def draw():
        for _ in range(0 if IS_FIXED else 20):
            pyray.load_texture_from_image(IMAGE)  # gl_leak

    return draw


def begin_frame():
    pyray.begin_drawing()
    pyray.clear_background(pyray.BLACK)


run_scenes(globals(), begin_frame, pyray.end_drawing)
