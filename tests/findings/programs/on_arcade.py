import itertools

import arcade
from scenes import FIXED, run_scenes

window = arcade.Window(200, 150, vsync=False, antialiasing=False)
LINES = ("Press any key to start", "Arrows move, and space fires", "Escape quits the game")


def load_in_loop():
    while True:
        if not FIXED:
            arcade.load_texture(":resources:images/items/coinGold.png")  # load-in-loop
        yield


def repeated_text():
    labels = [arcade.Text(text, 10, 20 * row) for row, text in enumerate(LINES)]
    for frame in itertools.count():
        for row, label in enumerate(labels):
            if FIXED:
                label.draw()
            else:
                arcade.draw_text(LINES[row], 10, 20 * row)  # repeated-text
        arcade.draw_text(f"Score {frame}", 10, 100, font_size=9)
        yield


run_scenes(globals(), window.flip)
