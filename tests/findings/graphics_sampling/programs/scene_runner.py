"""Runs scenes with a mistake, or their fixed variants: `on_ENGINE.py [--fixed] FRAMES SCENE...`.

A scene is a setup function, named after its finding, that returns the function that draws a frame.
The line with the mistake ends in a comment that names the scene. The output is the median frame
time in milliseconds.
"""

import json
import statistics
import sys
import time

IS_FIXED = "--fixed" in sys.argv
FRAMES, *SCENES = [argument for argument in sys.argv[1:] if argument != "--fixed"]
SIZE = (640, 360)


def list_positions(count):
    return [(index % 40 * 16, index // 40 * 14) for index in range(count)]


def get_colour(index):
    return (index * 37 % 256, index * 91 % 256, 200, 255)


def run_scenes(scenes, begin_frame, present_frame):
    draws = [scenes[name]() for name in SCENES if name != "gl_error_checks"]
    durations = []
    for _ in range(int(FRAMES)):
        start = time.perf_counter()
        begin_frame()
        for draw in draws:
            draw()
        present_frame()
        durations.append(time.perf_counter() - start)
    print(json.dumps(statistics.median(durations[len(durations) // 4 :]) * 1000))
