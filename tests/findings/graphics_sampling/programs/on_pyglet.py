import pyglet  # gl_error_checks
from scene_runner import IS_FIXED, SCENES, SIZE, get_colour, list_positions, run_scenes

if IS_FIXED and "gl_error_checks" in SCENES:
    setattr(pyglet.options, "debug_gl" if pyglet.version < "3" else "debug_api", False)
window = pyglet.window.Window(*SIZE, vsync=False)


def create_image(index):
    return pyglet.image.ImageData(8, 8, "RGBA", bytes(get_colour(index)) * 64)


def unbatched_draws():
    batch, image = pyglet.graphics.Batch() if IS_FIXED else None, create_image(0)
    sprites = [pyglet.sprite.Sprite(image, x, y, batch=batch) for x, y in list_positions(300)]

    def draw():
        for sprite in sprites:
            sprite.draw()  # unbatched_draws

    return batch.draw if IS_FIXED else draw


def texture_switches():
    atlases = pyglet.image.atlas if pyglet.version < "3" else pyglet.graphics.atlas
    batch, atlas = pyglet.graphics.Batch(), atlases.TextureBin(256, 256)
    images = [
        atlas.add(create_image(index)) if IS_FIXED else create_image(index) for index in range(200)
    ]
    sprites = [
        pyglet.sprite.Sprite(image, *position, batch=batch)
        for image, position in zip(images, list_positions(200), strict=True)
    ]

    def draw(retained=sprites):
        batch.draw()  # texture_switches

    return draw


def many_gl_calls():
    """No mistake: every call changes something."""
    gl = pyglet.gl

    def draw():
        for index in range(2000):
            gl.glScissor(0, 0, index, index)

    return draw


def redundant_state():
    gl = pyglet.gl
    if IS_FIXED:
        from framemeter.render import filter_gl

        filter_gl()

    def draw():
        for _ in range(2000):
            gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)  # redundant_state

    return draw


def gpu_readback():
    def draw():
        buffer = pyglet.image.get_buffer_manager().get_color_buffer()
        for _ in range(0 if IS_FIXED else 4):
            buffer.get_image_data()  # gpu_readback

    return draw


def gl_leak():
    retained = []

    def draw():
        for _ in range(0 if IS_FIXED else 20):
            retained.append(pyglet.image.Texture.create(8, 8))  # gl_leak

    return draw


def present_frame():
    pyglet.gl.glFinish() if pyglet.version < "3" else None
    window.flip() if pyglet.version < "3" else window.context.present()


run_scenes(globals(), window.clear, present_frame)
