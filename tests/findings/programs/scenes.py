"""Runs scenes. A scene is a generator that initializes, and then yields once per frame.

    python PROGRAM.py FRAME_COUNT SCENE... [--fixed]

At the end, the mean and the maximum frame time in milliseconds are written to work.json.
"""

import json
import statistics
import sys
import time
from pathlib import Path

FIXED = "--fixed" in sys.argv
FRAME_COUNT = int(sys.argv[1])
SCENES = [name for name in sys.argv[2:] if name != "--fixed"]
WARM_UP_FRAMES = 10
RESULT_PATH = Path("work.json").resolve()  # Pyxel changes the working directory


def run_scenes(namespace, present, present_waits=False):
    scenes = [namespace[name.replace("-", "_")]() for name in SCENES]
    work_ms = []
    for _ in range(FRAME_COUNT):
        start_seconds = time.perf_counter()
        for scene in scenes:
            next(scene)
        drawn_seconds = time.perf_counter()
        present()
        work_ms.append(
            1000 * ((drawn_seconds if present_waits else time.perf_counter()) - start_seconds)
        )
    del work_ms[:WARM_UP_FRAMES]
    RESULT_PATH.write_text(json.dumps({"mean": statistics.mean(work_ms), "max": max(work_ms)}))
