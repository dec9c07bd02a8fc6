"""Runs a pyglet or arcade example on a fixed clock: `example_runner.py VARIANT FRAMES EXAMPLE`.

Variants `plain` and `filtered` print a hash of each frame's pixels. `timed` turns the filter on and
off every few frames, and prints each side's median time from a frame's start to its present.
"""

import ctypes
import hashlib
import json
import os
import random
import runpy
import statistics
import sys
import time

import pyglet

from framemeter.render import filter_gl

VARIANT, FRAMES, EXAMPLE = sys.argv[1:]
TOGGLE_FRAMES = 4


def hash_pixels(window):
    gl = pyglet.gl
    width, height = window.get_framebuffer_size()
    data = ctypes.create_string_buffer(4 * width * height)
    gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, data)
    is_blank = data.raw == data[:4] * (width * height)
    return None if is_blank else hashlib.sha256(data).hexdigest()


def run_event_loop(loop, interval=1 / 60):
    [window] = pyglet.app.windows
    clock, hashes, times_ms, gl_filter = pyglet.clock.get_default(), [], ([], []), None
    flip = type(window).flip

    def measure_and_flip(window):
        if frame % TOGGLE_FRAMES:  # the filter learns the state in its first frame
            times_ms[bool(gl_filter)].append((time.perf_counter() - start) * 1000)
        if VARIANT != "timed":
            hashes.append(hash_pixels(window))
        pyglet.gl.glFinish()
        flip(window)

    type(window).flip = measure_and_flip
    if interval is not None:
        clock.schedule(window.draw)
    pyglet.window.Window._enable_event_queue = False  # as pyglet's own loop does
    window.dispatch_pending_events()
    for frame in range(int(FRAMES)):
        if VARIANT == "filtered" or (VARIANT == "timed" and frame // TOGGLE_FRAMES % 2):
            gl_filter = filter_gl()
        elif gl_filter:
            gl_filter = gl_filter.stop()
        now[0] += 1 / 59
        start = time.perf_counter()
        clock.tick()
    result = {"hashes": hashes}
    if VARIANT == "filtered":
        result |= {"calls": gl_filter.calls, "skipped": gl_filter.skipped}
    if VARIANT == "timed":
        result["plain_ms"], result["filtered_ms"] = map(statistics.median, times_ms)
    print(json.dumps(result), flush=True)
    os._exit(0)


now = [0.0]
pyglet.clock.set_default(pyglet.clock.Clock(lambda: now[0]))
pyglet.options.vsync = False
pyglet.app.EventLoop.run = run_event_loop
random.seed(0)
sys.argv = [EXAMPLE]
if EXAMPLE.endswith(".py"):
    sys.path.insert(0, os.path.dirname(EXAMPLE))
    pyglet.resource._default_loader._script_home = os.path.dirname(EXAMPLE)
    runpy.run_path(EXAMPLE, run_name="__main__")
else:
    runpy.run_module(EXAMPLE, run_name="__main__", alter_sys=True)
