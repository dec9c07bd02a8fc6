"""What graphics counting costs, and how often `bottleneck` is right.

    python benchmarks/graphics.py [overhead | bottleneck] [ENGINE...]

pyglet needs a display. A real GPU needs a heavier fill scene: SHADER_STEPS=2000 LAYERS=20.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import measuring

SCENES = Path(__file__).with_name("graphics_scenes.py")
RUNS = int(os.environ.get("RUNS", 10))
LIMITERS = ("none", "sleep", "spin")


def benchmark_overhead(engine, directory, env):
    record = ["-m", "framemeter", "run", "-o", Path(directory, "out.fmeter")]
    variants = {"plain": [], "default": record, "--gpu": [*record, "--gpu"]}
    # Otherwise llvmpipe spends half its time in page faults, as many as the heap's layout decides.
    env = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "FRAMES": os.environ.get("FRAMES", "45"), **env}
    scene = (SCENES, engine, "calls")
    runs = [
        {
            variant: measuring.run_python(*command, *scene, env=env)
            for variant, command in variants.items()
        }
        for _ in range(RUNS // 2)
    ]
    best_ms = {variant: min(run[variant] for run in runs) for variant in variants}
    measuring.print_row(f"{engine}: unprofiled frame", best_ms["plain"], unit="ms")
    for variant, target in (("default", 1.03), ("--gpu", 1.25)):
        measuring.print_row(
            f"{engine}: {variant}", best_ms[variant] / best_ms["plain"], target, "times"
        )


def benchmark_bottleneck(engine):
    for scene, expected in (("cpu", "cpu"), ("fill", "gpu"), ("calls", "driver")):
        verdicts = Counter()
        for run in range(RUNS):
            command = [sys.executable, "-m", "framemeter", "bottleneck", "--json", SCENES]
            limiter = LIMITERS[run % len(LIMITERS)]
            result = subprocess.run(
                [*command, engine, scene, limiter], capture_output=True, check=True
            )
            verdicts[json.loads(result.stdout)["verdict"]] += 1
        measuring.print_row(
            f"{engine}, {scene}: right", verdicts[expected] / RUNS, 0.9, is_minimum=True
        )
        wrong = RUNS - verdicts[expected] - verdicts["unclear"]
        measuring.print_row(f"{engine}, {scene}: wrong", wrong, 0, "runs")


def main(part="all", *engines):
    if part != "bottleneck":
        with tempfile.TemporaryDirectory() as directory:
            measuring.print_heading("1,000 unbatched sprites")
            for engine in engines or ("pyglet", "moderngl", "wgpu"):
                benchmark_overhead(engine, directory, {})
            if part == "all":
                measuring.print_heading("The same, with the recorder uncompiled")
                with measuring.use_uncompiled_recorder() as env:
                    benchmark_overhead("pyglet", directory, env)
    if part != "overhead":
        measuring.print_heading(
            "bottleneck, with no limiter, a sleeping one and a spinning one in turn"
        )
        for engine in engines or ("moderngl", "wgpu"):
            benchmark_bottleneck(engine)


if __name__ == "__main__":
    main(*sys.argv[1:])
