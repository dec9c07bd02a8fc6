"""Compares the reported cost of each OpenGL finding with what its fix saves.

    python benchmarks/findings_gl.py [ENGINE | SCENE]...

It needs a display. The saving is the difference in the median frame, with no profiler.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import measuring

PROGRAMS = Path(__file__).parents[1] / "tests/findings/graphics_sampling/programs"
RUN_COUNT = int(os.environ.get("RUNS", 2))
CTYPES_SCENES = ("unbatched_draws", "redundant_state", "gl_error_checks", "gpu_readback", "gl_leak")
SCENES = {
    "pyglet": (*CTYPES_SCENES, "texture_switches"),
    "arcade": (*CTYPES_SCENES, "unbatched_draws_of_shapes", "unbatched_draws_of_texts"),
    "moderngl": ("unbatched_draws", "texture_switches", "gpu_readback", "buffer_stall", "gl_leak"),
    "pyopengl": (*CTYPES_SCENES, "texture_switches"),
    "raylib": ("texture_switches", "gpu_readback", "gl_leak"),
    "wgpu": ("unbatched_draws", "gpu_readback"),
}


def measure_scene(engine, scene, capture):
    # Otherwise llvmpipe spends half its time in page faults, as many as the heap's layout decides.
    env = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
    if engine == "arcade":
        directories = [Path(sys.prefix, "separate", "arcade"), os.environ.get("PYTHONPATH", "")]
        env["PYTHONPATH"] = os.pathsep.join(map(str, directories))
    scenes = [scene, "many_gl_calls"] if scene == "gl_error_checks" else [scene]
    program = PROGRAMS / f"on_{engine}.py"
    record = ["-m", "framemeter", "run", "-o", capture]
    measuring.run_python(*record, program, 260 if scene == "gl_leak" else 75, *scenes, env=env)
    report = [sys.executable, "-m", "framemeter", "report", capture, "--json"]
    finding_id = scene.partition("_of_")[0].replace("_", "-")
    findings = json.loads(subprocess.check_output(report))["findings"]
    costs_ms = [finding["ms_per_frame"] for finding in findings if finding["id"] == finding_id]
    faulty_ms, fixed_ms = (
        min(measuring.run_python(program, *variant, 40, *scenes, env=env) for _ in range(RUN_COUNT))
        for variant in ([], ["--fixed"])
    )
    saved_ms = faulty_ms - fixed_ms
    label = f"{engine} {scene}"
    if not costs_ms or costs_ms[0] is None:
        print(f"  {label}: {'unknown' if costs_ms else 'NOT FOUND'}, and saves {saved_ms:.2f} ms")
    else:
        error = abs(costs_ms[0] / saved_ms - 1)
        measuring.print_row(f"{label}: {costs_ms[0]:.2f} for {saved_ms:.2f} ms", error, 0.3, "off")


def main(*selected):
    measuring.print_heading("The reported cost, for what the fix saves")
    with tempfile.TemporaryDirectory() as directory:
        for engine, scenes in SCENES.items():
            for scene in scenes:
                if not selected or {engine, scene, f"{engine}:{scene}"} & set(selected):
                    measure_scene(engine, scene, Path(directory, "out.fmeter"))


if __name__ == "__main__":
    main(*sys.argv[1:])
