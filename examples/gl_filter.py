"""A menu whose buttons are all redrawn in every frame, with and without the GL filter.

    framemeter run -o before.fmeter --frames 200 examples/gl_filter.py before
    framemeter run -o after.fmeter --frames 200 examples/gl_filter.py after
    framemeter compare before.fmeter after.fmeter

It needs arcade.
"""

import sys

import arcade
import arcade.gui

from framemeter.render import filter_gl


class Menu(arcade.Window):
    def __init__(self):
        super().__init__(640, 360, "GL filter", antialiasing=False)
        grid = arcade.gui.UIGridLayout(column_count=6, row_count=6)
        for index in range(36):
            button = arcade.gui.UIFlatButton(text=f"Item {index}", width=100, height=56)
            grid.add(button, column=index % 6, row=index // 6)
        self.manager = arcade.gui.UIManager()
        self.manager.add(arcade.gui.UIAnchorLayout(children=[grid]))
        self.manager.enable()

    def on_draw(self):
        self.clear()
        self.manager.trigger_render()
        self.manager.draw()


Menu()
if sys.argv[1:] == ["after"]:
    filter_gl()
arcade.run()
