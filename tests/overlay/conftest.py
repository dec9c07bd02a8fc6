"""Drives a program under Xvfb with real keys and clicks, and reads the result from the screen."""

import contextlib
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab
from support import require_program, wait_until

from framemeter.overlay import colors
from framemeter.overlay.canvas import Canvas
from framemeter.overlay.font import get_font

PROGRAMS = Path(__file__).parent / "programs"
GREEN = (0, 102, 51)
TIMEOUT_SECONDS = 30


class GameDriver:
    def __init__(self, process, display):
        self.process, self._display = process, display
        self._xdotool = require_program("xdotool")
        self.left, self.top = self.wait_until(self._find_window_origin)
        self.run_xdotool("mousemove", self.left + 700, self.top + 500)
        # There is no window manager to set the focus.
        windows = self.run_xdotool("search", "--maxdepth", 1, "--onlyvisible", "--name", "")
        self.run_xdotool("windowfocus", "--sync", windows.split()[-1])

    def run_xdotool(self, *arguments):
        command, env = [self._xdotool, *map(str, arguments)], os.environ | self._display
        return subprocess.check_output(command, env=env, text=True, timeout=TIMEOUT_SECONDS)

    def grab_screen(self):
        return np.asarray(ImageGrab.grab(xdisplay=self._display["DISPLAY"]))

    def _find_window_origin(self):
        rows, columns = np.nonzero((self.grab_screen() == GREEN).all(axis=2))
        return (columns.min(), rows.min()) if len(rows) > 100_000 else None

    def wait_until(self, condition):
        """Like `support.wait_until`, but fail at once if the program exits."""

        def check_condition():
            assert self.process.poll() is None, self.process.stderr.read()
            return condition()

        return wait_until(check_condition)

    def find_text(self, text, color=colors.TEXT):
        return next(self.find_all_text(text, color), None)

    def find_all_text(self, text, color):
        """Yield the screen position of each exact pixel match of `text`."""
        font = get_font(1)
        width, height, search_row = font.measure_width(text), font.height, 5
        canvas = Canvas(0, 0, width, height)
        canvas.draw_text(0, 0, font, text, color)
        expected = np.array(canvas.to_rgb()).reshape(height, width, 3)
        screen = self.grab_screen()
        screen_bytes, offset = screen.tobytes(), -1
        while (offset := screen_bytes.find(expected[search_row].tobytes(), offset + 1)) >= 0:
            y, x = divmod(offset // 3, screen.shape[1])
            top = y - search_row
            if np.array_equal(screen[top : top + height, x : x + width], expected):
                yield x + width // 2, y

    def wait_for_text(self, text, color=colors.TEXT):
        return self.wait_until(lambda: self.find_text(text, color))

    def is_overlay_absent(self):
        region = self.grab_screen()[self.top : self.top + 480, self.left : self.left + 640]
        return (region == GREEN).all()

    def press_hotkey(self, key):
        self.run_xdotool("key", f"ctrl+alt+shift+{key}")

    def click(self, x, y):
        self.run_xdotool("mousemove", x, y, "sleep", 0.05, "click", 1)

    def click_and_read_input_log(self, x, y):
        """raylib polls the button, so it is held down for two whole frames."""
        self.run_xdotool("mousemove", x, y, "mousedown", 1)
        events = self.read_input_log() | self.read_input_log()
        self.run_xdotool("mouseup", 1)
        return events

    def read_input_log(self):
        """Return the input that the program received since the last call. Z is the sentinel."""
        self.run_xdotool("key", "z")
        lines = itertools.takewhile(lambda line: line != "z\n", self.process.stdout)
        return {line.strip() for line in lines}


@pytest.fixture
def start_game(project, display):
    """Return a function that starts a program, under `framemeter run` unless `options` is None."""
    with contextlib.ExitStack() as stack:

        def start_program(program, *arguments, options=(), env=None):
            for name in ("scenario.py", program):
                shutil.copy(PROGRAMS / name, project.directory)
            launcher = () if options is None else ("-m", "framemeter", "run", *options)
            process = project.spawn(*launcher, program, *arguments, env=display | (env or {}))
            stack.enter_context(process)
            stack.callback(kill_and_check_stderr, process)
            return GameDriver(process, display)

        yield start_program


def kill_and_check_stderr(process):
    # The program exits after its launcher, and keeps the pipes open until then.
    process.kill()
    stderr = process.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert "internal error" not in stderr and "Traceback" not in stderr, stderr
