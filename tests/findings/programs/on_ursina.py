import itertools

from scenes import FIXED, run_scenes
from ursina import Entity, Text, Ursina

app = Ursina(size=(200, 150), vsync=False, development_mode=False, fullscreen=False)


def repeated_text():
    title, score = Text("Level one\nFind the key"), Text("0")
    for frame in itertools.count():
        if not FIXED:
            title.text = "Level one\nFind the key"  # repeated-text
        score.text = str(frame)
        yield


def unbatched_draws():
    level = Entity()
    for n in range(400):
        position = (n % 20 - 10, n // 20 - 10, 30)
        Entity(parent=level, model="cube", position=position, scale=0.5)  # unbatched-draws
    if FIXED:
        level.combine()
    while True:
        yield


run_scenes(globals(), app.step)
