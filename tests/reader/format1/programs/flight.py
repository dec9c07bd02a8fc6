"""A flight recording that is killed, with level changes and dropped events."""

import os
import signal
import time

import framemeter as fm
from framemeter.recorder.tracing import state

fm.start("flight.fmeter", flight=True, auto=True, labels={"build": "1.4"})
for frame in range(150):
    with fm.zone("Physics"):
        time.sleep(0.1 if frame in (50, 100) else 0.01)
    fm.count("contacts", 12)
    if frame in (10, 20):
        fm.set_level("stats" if frame == 10 else "full")
    # A negative limit makes the queue report that it is full.
    state.MAX_BACKLOG_BYTES = -1 if frame == 70 else 1 << 24
    fm.frame()
time.sleep(1)
os.kill(os.getpid(), signal.SIGKILL)
