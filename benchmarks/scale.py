"""Long recordings and large captures: `python benchmarks/scale.py [PART ...]`. Linux only."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import print_heading, print_row, run_python


def get_memory_mb(field="VmRSS"):
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def call_leaf():
    pass


def call_branch():
    for _ in range(9):
        call_leaf()


def child_memory(path):
    before = get_memory_mb()
    import framemeter as fm

    marks = []
    with fm.record(path, auto=True):
        for frame in range(1, 1_000_001):
            for _ in range(5):
                with fm.zone("step"):
                    fm.count("objects")
                    call_branch()
            fm.frame()
            if frame in (100_000, 1_000_000):
                marks.append(get_memory_mb("VmHWM") - before)
    return [*marks, fm.snapshot().dropped_frames]


def benchmark_memory(path):
    early, late, dropped = run_python(__file__, "--child", "memory", path)
    print_row("peak memory added after 100,000 frames", early, 64, "MB")
    print_row("peak memory added after 1,000,000 frames", late, 64, "MB")
    print_row("frames dropped", dropped, 0)


def child_record(path, zones):
    import framemeter as fm

    with fm.record(path, all_calls=True):
        for frame in range(int(zones) // 10_000):
            for _ in range(1000):
                call_branch()
            if frame % 100 == 50:
                time.sleep(0.04)
            fm.frame()
    return fm.snapshot().dropped_events


def child_load(path, events):
    """Times json.load on a tenth of `events` and extrapolates. The whole trace would need 8 GB."""
    from viztracer import VizTracer

    with VizTracer(tracer_entries=int(events) // 10, verbose=0, output_file=path):
        for _ in range(int(events) // 100):
            call_branch()
    start = time.perf_counter()
    with open(path, encoding="utf-8") as file:
        loaded = json.load(file)
    return (time.perf_counter() - start) * int(events) / len(loaded["traceEvents"])


def time_command(*arguments):
    """Returns the elapsed seconds and the peak memory in MB."""
    import os

    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def benchmark_report(path):
    zones = 10_000_000
    print_row("events dropped", run_python(__file__, "--child", "record", path, zones), 0)
    peer_s = run_python(__file__, "--child", "load", path.with_suffix(".json"), zones)
    print_row("json.load of as many VizTracer events", peer_s, unit="s")
    for flags in ((), ("--json",)):
        seconds, peak_mb = time_command("-m", "framemeter", "report", path, *flags)
        name = " ".join(("report", *flags))
        print_row(f"{name}, 10 million zones", seconds, unit="s")
        print_row(f"json.load / {name}", peer_s / seconds, 10, is_minimum=True)
        print_row(f"{name}, peak memory", peak_mb, 1024, "MB")


def child_flight(path):
    """An hour of frames on a scripted clock, which only the uncompiled recorder can be given."""
    import framemeter as fm
    from framemeter.instrumentation import native, unpatched

    rng = random.Random(1)
    now_ns = time.perf_counter_ns()
    cpu_ns = 0

    def advance_clock(mean_ns):
        nonlocal now_ns, cpu_ns
        spent_ns = int(mean_ns * rng.uniform(0.7, 1.3))
        now_ns += spent_ns
        cpu_ns += spent_ns

    # The recorder has a private instance of `time`, and binds this function as it is imported.
    unpatched.time.thread_time_ns = lambda: cpu_ns
    from framemeter.recorder.tracing import threads
    from framemeter.session import session

    fm.start(path, flight=True)
    session.active.pause_threads()
    native.read_ticks = unpatched.time.perf_counter_ns = lambda: now_ns
    buffer = threads.get_current_buffer()
    steps = [fm.zone(f"step {number}") for number in range(30)]
    marks = []
    for frame in range(216_001):
        start_ns = now_ns
        for step in steps:
            with step:
                advance_clock(100_000)
        if frame % 2160 == 1000:
            with fm.zone("load"):
                advance_clock(50e6)
        fm.count("draws", rng.randrange(90, 140))
        fm.count("contacts", rng.randrange(20))
        fm.gauge("enemies", frame // 300 % 40)
        present_ns = rng.randrange(100_000, 400_000)
        wait_ns = max(start_ns + rng.randrange(16_500_000, 16_830_000) - now_ns - present_ns, 0)
        buffer.present_ticks += present_ns
        buffer.wait_ticks += wait_ns
        now_ns += present_ns + wait_ns
        fm.frame()
        if frame % 21 == 0:
            session.active.writer.flush()
        if frame in (21_600, 216_000):
            marks.append(get_memory_mb())
    fm.stop()
    return marks


def benchmark_flight(path):
    from measuring import use_uncompiled_recorder

    with use_uncompiled_recorder() as plain:
        early, late = run_python(__file__, "--child", "flight", path, env=plain)
    summary = run_python("-m", "framemeter", "report", path, "--json")
    print_row("an hour at 60 FPS, 3 counters, 100 hitches", path.stat().st_size / 1e6, 10, "MB")
    print_row("memory growth from minute 6 to minute 60", late - early, unit="MB")
    explained = sum(hitch["causes"][0]["name"] == "load" for hitch in summary["hitches"])
    print_row("hitches explained", explained, 100, is_minimum=True)


def child_stats(path):
    import pygame

    import framemeter as fm

    pygame.display.set_mode((64, 64))
    clock = pygame.time.Clock()

    def run_frames(frames, rate):
        costs_ns, process_ns = [], time.process_time_ns()
        for _ in range(frames):
            start_ns = time.thread_time_ns()
            fm.count("objects")
            pygame.display.flip()
            clock.tick(rate)
            costs_ns.append(time.thread_time_ns() - start_ns)
        return statistics.median(costs_ns), (time.process_time_ns() - process_ns) / frames

    added_ns = []
    for _ in range(3):
        plain = run_frames(120, 60)
        with fm.record(path, level="stats"):
            run_frames(2000, 0)
            added_ns.append(
                [cost - base for cost, base in zip(run_frames(120, 60), plain, strict=True)]
            )
    return list(map(statistics.median, zip(*added_ns, strict=True)))


def benchmark_stats(path):
    thread_ns, process_ns = run_python(__file__, "--child", "stats", path)
    print_row("level stats, game's thread, of a 60 FPS budget", thread_ns * 6e-6, 0.05, "%")
    print_row("the same, with the writer's thread", process_ns * 6e-6, unit="%")


def benchmark_import(_):
    def time_import_ms(statement):
        script = (
            f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
        )
        return 1000 * run_python("-c", script, env={"PYTHONDONTWRITEBYTECODE": ""})

    pairs = [
        (time_import_ms("from framemeter import zone"), time_import_ms("import logging"))
        for _ in range(15)
    ]
    measured, peer = map(statistics.median, zip(*pairs, strict=True))
    print_row("from framemeter import zone", measured, unit="ms")
    print_row("the same / import logging", measured / peer, 1)


PARTS = {
    "memory": benchmark_memory,
    "report": benchmark_report,
    "flight": benchmark_flight,
    "stats": benchmark_stats,
    "import": benchmark_import,
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(globals()[f"child_{sys.argv[2]}"](*sys.argv[3:])))
        sys.exit()
    for part in sys.argv[1:] or PARTS:
        print_heading(part)
        with tempfile.TemporaryDirectory() as directory:
            PARTS[part](Path(directory, "scale.fmeter"))
