"""The events that each engine's test program runs, and its own count of its presents."""

import atexit
import os
import time

RATE = 40
PRESENT_COUNT = int(os.environ.get("PRESENT_COUNT", 30))
STALL_FRAME = 12
LOAD_FRAME = 20
RECORD_FROM = int(os.environ.get("RECORD_FROM", -1))
IMAGE_PATH = os.environ.get("IMAGE_PATH")

draw_count = 0
_completed_events = set()


def _is_due(event, frame_index):
    # An engine that is behind may update more or less often than it draws.
    is_due = 0 <= frame_index <= draw_count and event not in _completed_events
    if is_due:
        _completed_events.add(event)
    return is_due


def update(load_image=None):
    if _is_due("record", RECORD_FROM):
        import framemeter

        print(f"recorded from: {draw_count}")
        framemeter.start(os.environ["CAPTURE"], auto=True)
    if _is_due("stall", STALL_FRAME):
        time.sleep(0.25)  # the stall
    if load_image and IMAGE_PATH and _is_due("load", LOAD_FRAME):
        load_image(IMAGE_PATH)


def draw():
    global draw_count
    draw_count += 1


def is_finished():
    return draw_count >= PRESENT_COUNT


atexit.register(lambda: print(f"presents: {draw_count}", flush=True))
