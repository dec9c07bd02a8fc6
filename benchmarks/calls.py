"""The cost of one recorded call, zone or counter, beside the peers, with the writer running."""

import contextlib
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import print_heading, print_row, run_python, use_uncompiled_recorder

import framemeter as fm
from framemeter.recorder.tracing.state import is_compiled

REPEATS = 300_000 if is_compiled() else 50_000
ROUNDS = 9


def do_nothing():
    pass


@fm.zone
def do_nothing_decorated():
    pass


def loop_empty(zone=None):
    for _ in range(REPEATS):
        pass


def loop_calls():
    for _ in range(REPEATS):
        do_nothing()


def loop_decorated_calls():
    for _ in range(REPEATS):
        do_nothing_decorated()


def loop_prebuilt_zone(zone=fm.zone("ready")):  # noqa: B008
    for _ in range(REPEATS):
        with zone:
            pass


def loop_null_context(context=contextlib.nullcontext()):  # noqa: B008
    for _ in range(REPEATS):
        with context:
            pass


def loop_named_zone():
    for _ in range(REPEATS):
        with fm.zone("named"):
            pass


def loop_counts():
    for _ in range(REPEATS):
        fm.count("objects", 3)


def loop_gauges():
    for _ in range(REPEATS):
        fm.gauge("level", 3.5)


def time_iteration_ns(loop):
    start = time.perf_counter_ns()
    loop()
    return (time.perf_counter_ns() - start) / REPEATS


def measure_round(path):
    import cProfile

    from viztracer import VizTracer

    loop, call = time_iteration_ns(loop_empty), time_iteration_ns(loop_calls)
    ns = {"nullcontext": time_iteration_ns(loop_null_context) - loop}
    with cProfile.Profile():
        ns["cProfile"] = time_iteration_ns(loop_calls) - call
    tracer = VizTracer(verbose=0, register_global=False)
    tracer.start()
    for _ in range(1 + tracer.tracer_entries // REPEATS):
        loop_calls()  # so that its buffer's pages are already mapped
    ns["VizTracer"] = time_iteration_ns(loop_calls) - call
    tracer.stop()
    tracer.clear()
    with fm.record(path, all_calls=True):
        loop_calls()
        ns["call"] = time_iteration_ns(loop_calls) - call
    capture = fm.load(path)
    ns["dropped"] = capture.info.dropped_events
    ns["bytes"] = path.stat().st_size / (2 * REPEATS)
    for level in ("full", "off"):
        with fm.record(path, level=level):
            ns[f"ready {level}"] = time_iteration_ns(loop_prebuilt_zone) - loop
            ns[f"named {level}"] = time_iteration_ns(loop_named_zone) - loop
            ns[f"decorator {level}"] = time_iteration_ns(loop_decorated_calls) - call
            ns[f"count {level}"] = time_iteration_ns(loop_counts) - loop
            ns[f"gauge {level}"] = time_iteration_ns(loop_gauges) - loop
        ns["dropped"] += fm.load(path).info.dropped_events
    return ns


def print_results(rounds, targets):
    ns = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
    for key in ("VizTracer", "cProfile", "call", "nullcontext"):
        print_row(key, ns[key], unit="ns")
    for label, key, peer, target in (
        ("a recorded call", "call", "VizTracer", 0.5),
        ("a recorded call", "call", "cProfile", 0.45),
        ("with zone:", "ready full", "nullcontext", 1.0),
        ('with fm.zone("name"):', "named full", "nullcontext", 1.3),
        ("a decorator", "decorator full", "nullcontext", 1.3),
        ("count", "count full", "nullcontext", 1.3),
        ("gauge", "gauge full", "nullcontext", 1.3),
        ("level off: with zone:", "ready off", "nullcontext", 0.7),
        ("level off: a decorator", "decorator off", "nullcontext", 0.7),
        ("level off: count", "count off", "nullcontext", 0.7),
    ):
        print_row(f"{label} / {peer}", ns[key] / ns[peer], target if targets else None)
    print_row("capture size", ns["bytes"], 6, "B/zone")
    print_row("events dropped", sum(each["dropped"] for each in rounds), 0)


if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        with tempfile.TemporaryDirectory() as directory:
            print(
                json.dumps([measure_round(Path(directory, "calls.fmeter")) for _ in range(ROUNDS)])
            )
    else:
        print_heading("Compiled")
        print_results(run_python(__file__, "--measure"), targets=True)
        with use_uncompiled_recorder() as plain:
            print_heading("Uncompiled")
            print_results(run_python(__file__, "--measure", env=plain), targets=False)
