import sys

import pyxel
import scenario


def load_image(path):
    pyxel.images[0].load(0, 0, path)  # the load


class Game:
    def __init__(self):
        pyxel.init(160, 120, fps=scenario.RATE, display_scale=1)
        self.update()  # so that it has run before it is known as a callback
        while "flip" in sys.argv:
            self.draw()
            pyxel.flip()
            self.update()
        pyxel.run(draw=self.draw, update=self.update)

    def update(self):
        if scenario.is_finished():
            pyxel.quit()
        scenario.update(load_image)

    def draw(self):
        pyxel.cls(0)
        pyxel.rect(scenario.draw_count, 10, 30, 30, 8)
        scenario.draw()


Game()
