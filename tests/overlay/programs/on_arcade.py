import arcade
import scenario
from pyglet.window.key import symbol_string


class Game(arcade.Window):
    def on_update(self, delta_time):
        scenario.update()

    def on_draw(self):
        self.clear(scenario.GREEN)
        arcade.draw_circle_filled(700, 40, 20, arcade.color.WHITE)

    def on_key_press(self, symbol, modifiers):
        scenario.log_input(symbol_string(symbol).lower())

    def on_key_release(self, symbol, modifiers):
        scenario.log_input(f"{symbol_string(symbol).lower()} up")

    def on_mouse_press(self, x, y, button, modifiers):
        scenario.log_input("click")

    def on_mouse_release(self, x, y, button, modifiers):
        scenario.log_input("click up")

    def on_mouse_scroll(self, x, y, scroll_x, scroll_y):
        scenario.log_input("wheel")


Game(*scenario.SIZE, scenario.TITLE, update_rate=1 / 30, draw_rate=1 / 30).run()
