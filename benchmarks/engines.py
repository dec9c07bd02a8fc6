"""What `framemeter run` adds to the median frame's work, on each engine.

    xvfb-run -a python benchmarks/engines.py [--rounds N] [ENGINE...]

Each game plays a light scene and then a busy one. It times itself, and sleeps between frames as a
real game does, so that the recorder's code has to be fetched again in each.
"""

import argparse
import os
import sys
import tempfile
import textwrap
from pathlib import Path

from measuring import print_heading, print_row, run_python

BUDGET_MS = 1000 / 60
STOPWATCH = """
import json, os, statistics, time

WARM_UP, TIMED = 220, 100
objects, medians, durations = [], [], []
frame = start = 0

def end_frame(make, busy, clock=time.perf_counter, sleep_seconds=0.008):
    global frame, start
    ended = clock()
    frame += 1
    if not objects:
        objects.append(make(0))
    if frame > WARM_UP:
        durations.append(ended - start)
        if len(durations) == TIMED:
            medians.append(1000 * statistics.median(durations))
            if len(medians) == 2:
                print(json.dumps(medians), flush=True)
                os._exit(0)
            objects.extend(map(make, range(1, busy)))
            durations.clear()
            frame = 0
    if frame >= WARM_UP - 10 and sleep_seconds:
        time.sleep(sleep_seconds)
    start = clock()
"""
PYGLET = """
    import pyglet
    window = pyglet.window.Window(160, 120, vsync=False)
    batch = pyglet.graphics.Batch()
    def update(dt):
        end_frame(lambda n: pyglet.shapes.Rectangle(0, n % 120, 4, 4, batch=batch), 500)
        for box in objects:
            box.x = (box.x + 1) % 160
    @window.event
    def on_draw():
        window.clear()
        batch.draw()
    pyglet.clock.schedule(update)
    pyglet.app.run(0)
"""
GAMES = {
    "pyglet": PYGLET,
    "pyglet3": PYGLET,
    "arcade": """
        import arcade
        class Game(arcade.Window):
            def make(self, n):
                sprites.append(arcade.SpriteSolidColor(4, 4, 0, n % 120))
                return sprites[-1]
            def on_update(self, dt):
                end_frame(self.make, 2000)
                for sprite in objects:
                    sprite.center_x = (sprite.center_x + 1) % 160
            def on_draw(self):
                self.clear()
                sprites.draw()
        game = Game(160, 120, antialiasing=False, update_rate=1e-6, draw_rate=1e-6)
        sprites = arcade.SpriteList()
        game.run()
    """,
    "glfw": """
        import glfw
        from OpenGL import GL
        glfw.init()
        window = glfw.create_window(160, 120, "", None, None)
        glfw.make_context_current(window)
        glfw.swap_interval(0)
        while True:
            end_frame(lambda n: n / 500 - 1, 1000)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            for x in objects:
                GL.glRectf(x, x, x + 0.02, x + 0.02)
            glfw.swap_buffers(window)
            glfw.poll_events()
    """,
    "moderngl-window": """
        import moderngl_window
        from moderngl_window import geometry
        class Game(moderngl_window.WindowConfig):
            window_size, vsync, log_level, program = (160, 120), False, 50, None
            def on_render(self, time, frame_time):
                self.program = self.program or self.ctx.program(
                    "#version 330\\nin vec4 in_position; void main() {gl_Position = in_position;}",
                    "#version 330\\nout vec4 colour; void main() {colour = vec4(1);}",
                )
                end_frame(lambda n: geometry.quad_2d((0.02, 0.02), (n / 250 - 1, 0)), 500)
                for quad in objects:
                    quad.render(self.program)
        Game.run()
    """,
    "panda3d": """
        from direct.showbase.ShowBase import ShowBase
        from panda3d.core import CardMaker, loadPrcFileData
        loadPrcFileData("", "win-size 160 120\\nsync-video 0\\naudio-library-name null")
        base, card = ShowBase(), CardMaker("")
        def update(task):
            end_frame(lambda n: base.render.attachNewNode(card.generate()), 300)
            for n, node in enumerate(objects):
                node.setPos(n % 20 - 10, 60 + task.frame % 10, n // 20 - 8)
            return task.cont
        base.taskMgr.add(update)
        base.run()
    """,
    "ursina": """
        from ursina import Entity, Ursina
        app = Ursina(size=(160, 120), development_mode=False, fullscreen=False)
        def update():
            end_frame(lambda n: Entity(model="quad", scale=0.2, x=n / 20 - 2), 100)
            for entity in objects:
                entity.rotation_z += 1
        app.run(info=False)
    """,
    "raylib": """
        from pyray import *
        set_trace_log_level(TraceLogLevel.LOG_ERROR)
        init_window(160, 120, "")
        while True:
            end_frame(int, 1000)
            begin_drawing()
            clear_background(WHITE)
            for n in objects:
                draw_rectangle(n % 160, n % 120, 4, 4, RED)
            end_drawing()
    """,
    "wgpu": """
        from rendercanvas.glfw import RenderCanvas, loop
        from rendercanvas.utils.cube import setup_drawing_sync
        canvas = RenderCanvas(size=(160, 120), update_mode="fastest", vsync=False)
        draw_cube = setup_drawing_sync(canvas)
        @canvas.request_draw
        def draw():
            end_frame(int, 4)
            for _ in objects:
                draw_cube()
        loop.run()
    """,
    "pygfx": """
        import pygfx
        from rendercanvas.glfw import RenderCanvas, loop
        canvas = RenderCanvas(size=(160, 120), update_mode="fastest", vsync=False)
        renderer = pygfx.WgpuRenderer(canvas, pixel_ratio=1, ppaa="none")
        scene, camera = pygfx.Scene(), pygfx.OrthographicCamera(20, 20)
        def make(n):
            scene.add(mesh := pygfx.Mesh(pygfx.box_geometry(), pygfx.MeshBasicMaterial()))
            return mesh
        @canvas.request_draw
        def draw():
            end_frame(make, 15)
            for mesh in objects:
                mesh.local.x = (mesh.local.x + 0.1) % 10
            renderer.render(scene, camera)
        loop.run()
    """,
    # Pyxel makes up for a sleep with more updates, so it keeps its limiter and counts CPU time.
    "pyxel": """
        import pyxel, time
        pyxel.init(160, 120, fps=120, display_scale=1)
        def update():
            pass
        def draw():
            end_frame(int, 3000, time.thread_time, sleep_seconds=0)
            pyxel.cls(0)
            for n in objects:
                pyxel.rect((n + pyxel.frame_count) % 160, n % 120, 4, 4, n % 16)
        pyxel.run(update, draw)
    """,
}


def measure_engine(engine, rounds, directory):
    """The lowest medians, light and busy, without and with the profiler."""
    game = directory / "game.py"
    game.write_text("from stopwatch import end_frame, objects\n" + textwrap.dedent(GAMES[engine]))
    # Software rendering stays on the game's own thread, where it is steady.
    environment = {"LP_NUM_THREADS": "0", "SDL_VIDEODRIVER": "x11"}
    group_directory = Path(sys.prefix, "separate", engine)
    if group_directory.exists():
        paths = filter(None, (str(group_directory), os.environ.get("PYTHONPATH")))
        environment["PYTHONPATH"] = os.pathsep.join(paths)
    run = ("-m", "framemeter", "run", "-o", directory / "out.fmeter")
    plain, profiled = [], []
    for _ in range(rounds):
        plain.append(run_python(game, env=environment))
        profiled.append(run_python(*run, game, env=environment))
    return [[min(scene) for scene in zip(*runs, strict=True)] for runs in (plain, profiled)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("engines", nargs="*", choices=GAMES)
    options = parser.parse_args()
    print_heading("Median frame work under framemeter run")
    with tempfile.TemporaryDirectory() as name:
        Path(name, "stopwatch.py").write_text(STOPWATCH)
        for engine in options.engines or GAMES:
            (light, busy), (light_run, busy_run) = measure_engine(
                engine, options.rounds, Path(name)
            )
            label = f"{engine}, light, {light:.2f} to {light_run:.2f} ms"
            if light_run / light <= 1.03:
                print_row(label, light_run / light, 1.03, "times")
            else:
                print_row(f"{label}: of 1/60 s", 100 * (light_run - light) / BUDGET_MS, 0.3, "%")
            print_row(
                f"{engine}, busy, {busy:.2f} to {busy_run:.2f} ms", busy_run / busy, 1.03, "times"
            )


if __name__ == "__main__":
    main()
