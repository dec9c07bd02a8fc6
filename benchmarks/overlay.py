"""What the compact overlay costs a frame: on pygame, and on arcade beside its own PerfGraph.

Each program runs at 60 FPS and takes its variants in turn, in blocks, so that they share the
machine's drift. The cost is the mean work a frame, so that the occasional redraw counts in full.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import measuring

BUDGET_US = 1e6 / 60
SIZE = (1280, 720)
ROUNDS, WARM_UP_FRAMES, BLOCK_FRAMES = 5, 12, 60


def measure_variants(variants, run_frame):
    """Prints the median over the rounds of each variant's mean frame, in µs, by each clock."""
    clocks = {"wall": time.perf_counter, "thread": time.thread_time}
    means = {clock: {name: [] for name in variants} for clock in clocks}
    for _ in range(ROUNDS):
        for name, switch in variants.items():
            switch(True)
            spent = {clock: [] for clock in clocks}
            for _ in range(WARM_UP_FRAMES + BLOCK_FRAMES):
                starts = {clock: read() for clock, read in clocks.items()}
                run_frame()
                for clock, read in clocks.items():
                    spent[clock].append(read() - starts[clock])
                time.sleep(max(1 / 60 - spent["wall"][-1], 0))
            switch(False)
            for clock in clocks:
                means[clock][name].append(1e6 * statistics.fmean(spent[clock][WARM_UP_FRAMES:]))
    medians = {
        clock: {name: statistics.median(values) for name, values in by_name.items()}
        for clock, by_name in means.items()
    }
    print(json.dumps(medians))


def start_recording():
    import framemeter as fm

    fm.start(auto=True, save=False, keys={})
    for name in ("enemies", "bullets", "particles", "score"):
        fm.gauge(name, 1234)
    return {"plain": lambda on: None, "overlay": fm.show_overlay}


def measure_pygame():
    import pygame

    variants = start_recording()
    pygame.display.init()
    screen = pygame.display.set_mode(SIZE)

    def run_frame():
        pygame.event.get()
        screen.fill("darkgreen")
        pygame.display.flip()

    measure_variants(variants, run_frame)


def measure_arcade():
    import arcade
    import pyglet

    variants = start_recording()
    # With a software driver, the window's own pixels would swamp what is being measured.
    window = arcade.Window(400, 300, antialiasing=False, vsync=False)
    scene, graphs = arcade.SpriteList(), arcade.SpriteList()
    scene.extend([arcade.SpriteSolidColor(16, 16, 8 * step, 6 * step) for step in range(50)])
    graph = arcade.PerfGraph(200, 120)  # the size in arcade's performance_statistics example
    graph.position = (110, 200)
    pyglet.clock.unschedule(graph.update_graph)

    def switch_graph(on):
        if on:
            arcade.enable_timings()
            graphs.append(graph)
            pyglet.clock.schedule_interval(graph.update_graph, 0.1)
        else:
            arcade.disable_timings()
            graphs.clear()
            pyglet.clock.unschedule(graph.update_graph)

    @window.event
    def on_draw():
        window.clear()
        scene.draw()
        graphs.draw()

    pyglet.clock.unschedule(window._dispatch_frame)
    pyglet.clock.unschedule(window._dispatch_updates)

    def run_frame():
        window.dispatch_events()
        pyglet.clock.tick()
        window.draw(1 / 60)
        window.ctx.finish()

    measure_variants(variants | {"PerfGraph": switch_graph}, run_frame)
    assert len(graph._data_to_graph) > 5 * ROUNDS, "the PerfGraph was not running"


def measure_hidden():
    """The hotkeys alone, on an empty loop that is not limited."""
    import pygame

    import framemeter as fm

    pygame.display.init()
    pygame.display.set_mode((64, 64))
    best = {}
    for _ in range(7):
        for name, keys in (("plain", None), ("hotkeys", {})):
            with fm.record(auto=True, save=False, keys=keys):
                start = time.perf_counter()
                for _ in range(5000):
                    pygame.event.get()
                    pygame.display.flip()
                best[name] = min(best.get(name, 1e9), (time.perf_counter() - start) / 5000 * 1e6)
    print(json.dumps(best))


def main():
    measuring.print_heading("The overlay")
    cost = measuring.run_python(__file__, "measure_hidden")
    measuring.print_row("pygame, hidden: the hotkeys", cost["hotkeys"] - cost["plain"], unit="µs")
    cost = measuring.run_python(__file__, "measure_pygame")["wall"]
    overlay = cost["overlay"] - cost["plain"]
    measuring.print_row("pygame, compact", overlay, unit="µs")
    measuring.print_row("  as a share of a 60 FPS budget", 100 * overlay / BUDGET_US, 1, "%")

    directory = Path(sys.prefix, "separate", "arcade")
    if not (directory.is_dir() and shutil.which("Xvfb")):
        print("  arcade is left out: it needs Xvfb and `python dev.py setup`")
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            path = os.pathsep.join(filter(None, (str(directory), os.environ.get("PYTHONPATH"))))
            env = {"DISPLAY": f":{server.stdout.readline().strip()}", "PYTHONPATH": path}
            cost = measuring.run_python(__file__, "measure_arcade", env=env)
        finally:
            server.terminate()
    # A software driver fills pixels on threads of its own, which is a GPU's part of the work.
    for clock, label in (("thread", "the game's thread"), ("wall", "until the pixels are filled")):
        overlay, peer = (
            cost[clock][name] - cost[clock]["plain"] for name in ("overlay", "PerfGraph")
        )
        measuring.print_row(f"arcade, {label}: compact", overlay, unit="µs")
        measuring.print_row("  one PerfGraph", peer, unit="µs")
        measuring.print_row("  the overlay over PerfGraph", overlay / peer, 0.5, "×")


if __name__ == "__main__":
    globals()[sys.argv[1] if len(sys.argv) > 1 else "main"]()
