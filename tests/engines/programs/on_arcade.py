import arcade
import scenario


def load_image(path):
    arcade.load_image(path)  # the load


class Game(arcade.Window):
    def on_update(self, delta_time):
        scenario.update(load_image)

    def on_draw(self):
        self.clear()
        arcade.draw_lbwh_rectangle_filled(scenario.draw_count, 10, 30, 30, arcade.color.RED)
        scenario.draw()

    def flip(self):
        super().flip()
        if scenario.is_finished():
            self.close()


Game(160, 120, antialiasing=False, update_rate=1 / scenario.RATE, draw_rate=1 / scenario.RATE).run()
