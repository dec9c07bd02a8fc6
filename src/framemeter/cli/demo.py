"""`framemeter demo`."""

import importlib.util
import os
import subprocess
import sys

import click

from framemeter.cli.common import InputError
from framemeter.cli.run import output_option, record_and_report
from framemeter.launcher.parent import Program
from framemeter.recorder.settings import Settings

_PRINT_DISPLAY_DRIVER = "import pygame; pygame.display.init(); print(pygame.display.get_driver())"


@click.command("demo")
@output_option
@click.option(
    "--frames",
    "max_frame_count",
    type=click.IntRange(1),
    default=600,
    show_default=True,
    metavar="N",
    help="How many frames to play.",
)
@click.option("--headless", is_flag=True, help="Open no window.")
@click.option("--overlay", is_flag=True, help="Start with the overlay visible.")
def command(path: str | None, max_frame_count: int, headless: bool, overlay: bool) -> None:
    """Profile a self-playing game with deliberate defects."""
    if importlib.util.find_spec("pygame") is None:
        raise InputError("the demo needs pygame: pip install pygame-ce")
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    if not headless and not _has_display():
        click.echo("There is no display, so the demo plays headless.", err=True)
        headless = True
    if headless:
        os.environ["SDL_VIDEODRIVER"] = "dummy"
    program = Program("framemeter.demo", is_module=True)
    settings = Settings("demo", program.find_root(), auto=True, overlay=overlay, keys={})
    record_and_report(program, settings, path, max_frame_count)


def _has_display() -> bool:
    result = subprocess.run(
        [sys.executable, "-c", _PRINT_DISPLAY_DRIVER], capture_output=True, text=True
    )
    return result.returncode == 0 and result.stdout.strip() not in ("dummy", "offscreen")
