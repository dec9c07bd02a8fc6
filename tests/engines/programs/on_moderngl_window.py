import moderngl_window
import scenario


class Game(moderngl_window.WindowConfig):
    window_size = (160, 120)
    vsync = False

    def __init__(self, **options):
        super().__init__(**options)
        scenario.draw()  # moderngl-window swaps once before its loop

    def load_image(self, path):
        self.load_texture_2d(path)  # the load

    def on_render(self, time, frame_time):
        if scenario.is_finished():
            self.wnd.close()
            return
        scenario.update(self.load_image)
        self.ctx.clear(scenario.draw_count / 100)
        scenario.draw()


Game.run()
