import pyglet

window = pyglet.window.Window(64, 64, vsync=False)
image = pyglet.image.ImageData(2, 2, "RGBA", bytes(range(16)))
sprites = [pyglet.sprite.Sprite(image) for _ in range(7)]


@window.event
def on_draw():
    window.clear()
    for sprite in sprites:
        sprite.draw()


pyglet.app.run(1 / 500)
