import scenario
from ursina import Ursina, color, window


def update():
    scenario.update()


def input(key):
    scenario.log_input(key.replace("left mouse down", "click").replace("scroll down", "wheel"))


app = Ursina(title=scenario.TITLE, size=scenario.SIZE, development_mode=False, fullscreen=False)
window.color = color.rgb32(*scenario.GREEN)
app.run()
