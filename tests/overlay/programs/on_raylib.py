import pyray
import scenario

pyray.set_trace_log_level(pyray.LOG_NONE)
pyray.init_window(*scenario.SIZE, scenario.TITLE)
pyray.set_target_fps(30)
while True:
    while key := pyray.get_key_pressed():
        scenario.log_input(chr(key).lower())
    if pyray.is_mouse_button_pressed(0):
        scenario.log_input("click")
    if pyray.get_mouse_wheel_move():
        scenario.log_input("wheel")
    scenario.update()
    pyray.begin_drawing()
    # This stays in raylib's batch until end_drawing, and must not cover the overlay.
    pyray.draw_rectangle(0, 0, *scenario.SIZE, (*scenario.GREEN, 255))
    pyray.end_drawing()
