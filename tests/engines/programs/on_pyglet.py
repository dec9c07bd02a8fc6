import pyglet
import scenario

window = pyglet.window.Window(160, 120, vsync=False)
box = pyglet.shapes.Rectangle(10, 10, 30, 30)


def load_image(path):
    pyglet.image.load(path)  # the load


def update(dt):
    scenario.update(load_image)
    box.x = scenario.draw_count


@window.event
def on_draw():
    window.clear()
    box.draw()
    scenario.draw()
    if scenario.is_finished():
        pyglet.app.exit()


pyglet.clock.schedule_interval(update, 1 / scenario.RATE / 2)
pyglet.app.run(1 / scenario.RATE)
