"""Runs one scenario under the collection policy, and prints the results. It needs only 3.13."""

import gc
import json
import runpy
import sys
import weakref
from collections import deque

# Not a multiple of the interpreter threshold, or the allocation after a load would collect.
LIVE_OBJECT_COUNT = 210_000


class Node:
    def __init__(self):
        self.itself = self


def on_collection(phase, info):
    if phase == "start":
        results["in work" if is_working else "between"] += 1


def run_frame(work):
    global is_working
    is_working = True
    work()
    is_working = False
    if plan := policy.plan_collection(idle_seconds):
        results["forced"] += not plan.fits
        results["full"] += plan.collect == policy.collect_and_freeze
        plan.collect()
    results["peak"] = max(results["peak"], sys.getallocatedblocks() / baseline_blocks)


def create_nodes(count):
    return [Node() for _ in range(count)]


_, policy_path, scenario, idle_text = sys.argv
idle_seconds, is_working = float(idle_text), False
results = dict.fromkeys(("in work", "between", "forced", "full", "peak"), 0)
world = create_nodes(LIVE_OBJECT_COUNT)
thresholds = gc.get_threshold()
policy = runpy.run_path(policy_path)["CollectionPolicy"]()
policy.collect_and_freeze()
results["frozen"] = gc.get_freeze_count()
baseline_blocks = sys.getallocatedblocks()
gc.callbacks.append(on_collection)

if scenario == "play":
    particles = deque(maxlen=5)
    for _ in range(300):
        run_frame(lambda: (create_nodes(1000), particles.append(create_nodes(1000))))
elif scenario == "levels":
    first = weakref.ref(world[0])
    for _ in range(4):
        world.clear()
        run_frame(lambda: world.extend(create_nodes(LIVE_OBJECT_COUNT)))
        for _ in range(3):
            run_frame(list)
    results["first level freed"] = first() is None
elif scenario == "manual collections":
    for _ in range(50):
        run_frame(lambda: (create_nodes(1000), gc.collect(0)))
elif scenario == "no frames":
    for _ in range(1000):
        create_nodes(1000)
        results["peak"] = max(results["peak"], sys.getallocatedblocks() / baseline_blocks)

policy.close()
results["restored"] = gc.get_threshold() == thresholds and not gc.get_freeze_count()
print(json.dumps(results))
