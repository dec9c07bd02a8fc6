"""The arguments are a canvas (glfw or offscreen) and, for glfw, a loop (asyncio or raw)."""

import importlib
import sys

import scenario
from rendercanvas.utils.cube import setup_drawing_sync

RenderCanvas = importlib.import_module(f"rendercanvas.{sys.argv[1]}").RenderCanvas
loop = sys.argv[2:] and importlib.import_module(f"rendercanvas.{sys.argv[2]}").loop
if loop:
    RenderCanvas.select_loop(loop)
canvas = RenderCanvas(size=(160, 120), update_mode="continuous", max_fps=scenario.RATE, vsync=False)
draw_cube = setup_drawing_sync(canvas)


@canvas.request_draw
def draw():
    scenario.update()
    draw_cube()
    scenario.draw()
    if loop and scenario.is_finished():
        loop.call_soon(canvas.close)


if loop:
    loop.run()
while not scenario.is_finished():
    canvas.draw()
