import raylib
import scenario

raylib.SetTraceLogLevel(raylib.LOG_ERROR)
raylib.InitWindow(160, 120, b"raylib")
raylib.SetTargetFPS(scenario.RATE)


def load_image(path):
    raylib.LoadImage(path.encode())  # the load


while not scenario.is_finished():
    scenario.update(load_image)
    raylib.BeginDrawing()
    raylib.ClearBackground(raylib.WHITE)
    raylib.DrawRectangle(scenario.draw_count, 10, 30, 30, raylib.RED)
    scenario.draw()
    raylib.EndDrawing()
raylib.CloseWindow()
