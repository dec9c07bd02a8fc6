import pyglet
import scenario
from pyglet.window import key

window = pyglet.window.Window(*scenario.SIZE, scenario.TITLE)
background = pyglet.shapes.Rectangle(0, 0, *scenario.SIZE, color=scenario.GREEN)
window.push_handlers(
    on_draw=background.draw,
    on_key_press=lambda symbol, _: scenario.log_input(key.symbol_string(symbol).lower()),
    on_key_release=lambda symbol, _: scenario.log_input(f"{key.symbol_string(symbol).lower()} up"),
    on_mouse_press=lambda *_: scenario.log_input("click"),
    on_mouse_release=lambda *_: scenario.log_input("click up"),
    on_mouse_scroll=lambda *_: scenario.log_input("wheel"),
)
pyglet.clock.schedule_interval(lambda elapsed: scenario.update(), 1 / 30)
pyglet.app.run(1 / 30)
