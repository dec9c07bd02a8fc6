import pyray
import scenario
from pyray import RED, WHITE, begin_drawing, clear_background, draw_rectangle, end_drawing

pyray.set_trace_log_level(pyray.TraceLogLevel.LOG_ERROR)
pyray.init_window(160, 120, "pyray")
pyray.set_target_fps(scenario.RATE)


def load_image(path):
    pyray.load_image(path)  # the load


while not scenario.is_finished():
    scenario.update(load_image)
    begin_drawing()
    clear_background(WHITE)
    for row in range(100):
        draw_rectangle(scenario.draw_count, row, 30, 1, RED)
    scenario.draw()
    end_drawing()
pyray.close_window()
