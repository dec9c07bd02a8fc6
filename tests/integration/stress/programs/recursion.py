"""A hitch at the bottom of a deep recursion, and one that runs into the limit."""

import sys
import time

import framemeter as fm

DEPTH = int(sys.argv[1])
sys.setrecursionlimit(DEPTH + 100)


def recurse_to_depth(depth, seconds):
    with fm.zone("job"):
        fm.count("jobs")
        return recurse_to_depth(depth - 1, seconds) if depth > 1 else time.sleep(seconds)


def recurse_forever():
    recurse_forever()


fm.frame()
for frame in range(20):
    recurse_to_depth(DEPTH, 0.2 if frame == 10 else 0)
    try:
        recurse_forever()
    except RecursionError:
        fm.frame()
print(20 * DEPTH)
