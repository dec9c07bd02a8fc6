import pyray

pyray.init_window(64, 64, "")
image = pyray.gen_image_color(2, 2, pyray.RED)
textures = [pyray.load_texture_from_image(image) for _ in range(2)]
while True:
    pyray.begin_drawing()
    pyray.clear_background(pyray.BLACK)
    for n in (0, 0, 1, 1, 1, 0):
        pyray.draw_texture(textures[n], 0, 0, pyray.WHITE)
    pyray.end_drawing()
