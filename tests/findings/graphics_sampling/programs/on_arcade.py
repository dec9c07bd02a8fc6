import pyglet  # gl_error_checks
from scene_runner import IS_FIXED, SCENES, SIZE, get_colour, list_positions, run_scenes

pyglet.options.debug_gl = not (IS_FIXED and "gl_error_checks" in SCENES)

import arcade  # noqa: E402
import arcade.gui  # noqa: E402

window = arcade.Window(*SIZE, antialiasing=False)


def create_sprite_list(count):
    sprites = arcade.SpriteList()
    for index, position in enumerate(list_positions(count)):
        sprites.append(arcade.SpriteSolidColor(8, 8, *position, get_colour(index)))
    return sprites


def unbatched_draws():
    sprites = create_sprite_list(100)

    def draw():
        for sprite in sprites:
            arcade.draw_sprite(sprite)  # unbatched_draws

    return sprites.draw if IS_FIXED else draw


def unbatched_draws_of_shapes():
    shapes, squares = arcade.shape_list.ShapeElementList(), list_positions(60)
    for x, y in squares:
        shapes.append(arcade.shape_list.create_rectangle_filled(x, y, 8, 8, get_colour(x)))

    def draw():
        for x, y in squares:
            colour = get_colour(x)
            arcade.draw_lbwh_rectangle_filled(x, y, 8, 8, colour)  # unbatched_draws_of_shapes

    return shapes.draw if IS_FIXED else draw


def unbatched_draws_of_texts():
    batch = pyglet.graphics.Batch() if IS_FIXED else None
    texts = [arcade.Text("7", x, y, batch=batch) for x, y in list_positions(60)]

    def draw():
        for text in texts:
            text.draw()  # unbatched_draws_of_texts

    return (lambda retained=texts: batch.draw()) if IS_FIXED else draw


def many_gl_calls():
    """A menu that is redrawn in each frame."""
    manager, grid = arcade.gui.UIManager(), arcade.gui.UIGridLayout(column_count=6, row_count=6)
    for index in range(36):
        button = arcade.gui.UIFlatButton(text=f"Item {index}", width=90, height=40)
        grid.add(button, column=index % 6, row=index // 6)
    manager.add(grid)

    def draw():
        manager.trigger_render()
        manager.draw()  # redundant_state

    return draw


def redundant_state():
    if IS_FIXED:
        from framemeter.render import filter_gl

        filter_gl()
    return many_gl_calls()


def gpu_readback():
    def draw():
        for _ in range(0 if IS_FIXED else 2):
            arcade.get_image()  # gpu_readback

    return draw


def gl_leak():
    retained = []

    def draw():
        for _ in range(0 if IS_FIXED else 20):
            retained.append(window.ctx.buffer(data=bytes(1024)))  # gl_leak

    return draw


def present_frame():
    window.ctx.finish()
    window.flip()


run_scenes(globals(), window.clear, present_frame)
