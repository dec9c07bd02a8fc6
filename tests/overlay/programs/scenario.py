"""The logic of each engine's test program: it prints its input, and hitches on the H key."""

import ctypes
import time

import framemeter as fm

SIZE = (760, 560)
TITLE = "overlay test"
GREEN = (0, 102, 51)

is_hitch_due = False
# With Yama enabled, a process must allow its siblings to attach to it.
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1))


def load_level():  # the planted hitch
    end = time.thread_time() + 0.5
    while time.thread_time() < end:
        pass


def log_input(event_name):
    global is_hitch_due
    print(event_name, flush=True)
    is_hitch_due = is_hitch_due or event_name == "h"


def update():
    global is_hitch_due
    fm.gauge("enemies", 42)
    if is_hitch_due:
        is_hitch_due = False
        load_level()
