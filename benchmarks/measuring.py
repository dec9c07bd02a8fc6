"""Helpers that run benchmark programs and print each ratio beside its target."""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

HEADLESS = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}


def print_heading(title):
    print(f"\n{title} (Python {platform.python_version()}, {sys.platform} {platform.machine()})")


def print_row(label, value, target=None, unit="", is_minimum=False):
    verdict = ""
    if target is not None:
        is_met = value >= target if is_minimum else value <= target
        verdict = f"target {'≥' if is_minimum else '≤'} {target:g}{'' if is_met else '  MISSED'}"
    print(f"  {label:<58}{value:>10.4g} {unit:<7}{verdict}", flush=True)


def run_python(*arguments, env=None, cwd=None):
    """Runs Python with `arguments`, and returns the JSON on the last line of its output."""
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | HEADLESS | (env or {}),
        cwd=cwd,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout.splitlines()[-1])


@contextmanager
def use_uncompiled_recorder():
    """Yields the environment variables that select an uncompiled copy of the recorder."""
    import framemeter

    with tempfile.TemporaryDirectory() as directory:
        compiled = shutil.ignore_patterns("*.so", "*.pyd")
        package = Path(framemeter.__file__).parent
        shutil.copytree(package, Path(directory, "framemeter"), ignore=compiled)
        yield {"PYTHONPATH": directory}
