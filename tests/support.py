"""Runs programs as a user would, each in a directory of its own."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import framemeter

ROOT = Path(__file__).parent.parent
HEADLESS = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "PYTHONIOENCODING": "utf-8",
}


posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, links or fork")


def skip_missing_dependency(name):
    """Skips the test because the system program `name` is missing. In CI the test fails."""
    if os.environ.get("CI"):
        pytest.fail(f"{name} is missing")
    pytest.skip(f"{name} is missing")


def skip_if_unsupported(engine):
    """Panda3D has no build for Python 3.15. `engine` is its name, or a program's."""
    needs_panda3d = "panda3d" in engine or "ursina" in engine
    if needs_panda3d and sys.version_info >= (3, 15) and not importlib.util.find_spec("panda3d"):
        pytest.skip("Panda3D has no build for this Python")


def require_program(name):
    return shutil.which(name) or skip_missing_dependency(name)


def get_group_environment(group):
    """The environment for a dependency group that is installed apart, such as arcade."""
    directory = Path(sys.prefix, "separate", group)
    if not any(directory.glob("*.dist-info")):
        skip_missing_dependency(f"{group} (python dev.py setup)")
    search_path = filter(None, (str(directory), os.environ.get("PYTHONPATH")))
    return {"PYTHONPATH": os.pathsep.join(search_path)}


def wait_until(condition, timeout_seconds=30):
    """Polls `condition` until it returns a true value, and returns that value."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, (
            f"the condition was still false after {timeout_seconds} s"
        )
        time.sleep(0.02)
    return result


class Project:
    def __init__(self, directory):
        self.directory = directory
        self.capture = directory / "out.fmeter"

    def write(self, source, name="game.py"):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        return path

    def find_line(self, marker, name="game.py"):
        lines = (self.directory / name).read_text(encoding="utf-8").splitlines()
        [number] = [number for number, line in enumerate(lines, 1) if marker in line]
        return number

    def get_process_options(self, env=None):
        environment = os.environ | HEADLESS | (env or {})
        environment.pop("PYTHONUNBUFFERED", None)
        return {"cwd": self.directory, "env": environment, "encoding": "utf-8"}

    def python(self, *arguments, env=None, status=0, input=""):
        """Runs Python to its end. With `status` None, any exit status will do."""
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(
            command, capture_output=True, timeout=150, input=input, **self.get_process_options(env)
        )
        assert status is None or result.returncode == status, (
            f"exit status {result.returncode}\n{result.stdout}{result.stderr}"
        )
        assert "framemeter: internal error" not in result.stderr, result.stderr
        return result

    def spawn(self, *arguments, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, *map(str, arguments)]
        return subprocess.Popen(command, **pipes, **self.get_process_options(env), **options)

    def framemeter(self, *arguments, **options):
        return self.python("-m", "framemeter", *arguments, **options)

    def run(self, *arguments, **options):
        """`framemeter run`, on game.py unless the arguments name a program."""
        return self.framemeter("run", "-o", self.capture, *(arguments or ["game.py"]), **options)

    def assert_same_as_python(self, *program, flags=(), **options):
        """Runs a program with and without `framemeter run`, and returns the plain result."""
        plain = self.python(*flags, *program, status=None, **options)
        launcher = (*flags, "-m", "framemeter", "run", "-o", self.capture)
        recorded = self.python(*launcher, *program, status=None, **options)
        assert (recorded.stdout, recorded.returncode) == (plain.stdout, plain.returncode)
        assert recorded.stderr.startswith(plain.stderr + "\n")
        assert "Saved." in recorded.stderr
        return plain

    def load(self):
        return framemeter.load(self.capture)

    def report(self, *arguments):
        return json.loads(self.framemeter("report", self.capture, "--json", *arguments).stdout)
