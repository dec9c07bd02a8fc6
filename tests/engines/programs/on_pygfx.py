import pygfx
import scenario
from rendercanvas.glfw import RenderCanvas, loop

canvas = RenderCanvas(size=(160, 120), update_mode="continuous", max_fps=scenario.RATE, vsync=False)
renderer = pygfx.WgpuRenderer(canvas, pixel_ratio=1, ppaa="none")
cube = pygfx.Mesh(pygfx.box_geometry(), pygfx.MeshBasicMaterial())
camera = pygfx.PerspectiveCamera()
camera.show_object(cube)


@canvas.request_draw
def draw():
    scenario.update()
    cube.local.euler_y = scenario.draw_count / 10
    renderer.render(cube, camera)
    scenario.draw()
    if scenario.is_finished():
        loop.call_soon(canvas.close)


loop.run()
