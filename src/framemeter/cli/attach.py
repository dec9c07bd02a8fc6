"""`framemeter attach`."""

import math
import os
from contextlib import ExitStack
from typing import Any

import click

from framemeter.cli.common import InputError, translate_input_errors
from framemeter.cli.run import (
    budget_option,
    frame_function_option,
    output_option,
    print_saved_report,
)
from framemeter.launcher.attach_client import AttachError, Attachment, attach_to_process
from framemeter.launcher.attach_protocol import AttachRequest
from framemeter.launcher.reservation import CaptureReservation
from framemeter.recorder.settings import Settings


@click.command("attach")
@click.argument("pid", type=click.IntRange(1, 2**31 - 1))
@output_option
@click.option(
    "--seconds",
    type=float,
    metavar="S",
    help="How long to record. By default, until Ctrl+C or the program's exit.",
)
@budget_option
@frame_function_option
@click.option("--overlay", is_flag=True, help="Show the overlay while recording.")
def command(pid: int, path: str | None, seconds: float | None, **settings: Any) -> None:
    """Record a program that is already running, and leave it running."""
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--seconds must be more than 0, not {seconds:g}")
    with translate_input_errors(ValueError):
        Settings("", "", **settings)
    with ExitStack() as cleanups:
        try:
            with translate_input_errors(), attach_to_process(pid) as attachment:
                stem = os.path.basename(attachment.program).removesuffix(".py")
                reservation = cleanups.enter_context(CaptureReservation(path, stem))
                request = AttachRequest(os.path.abspath(reservation.path), seconds, **settings)
                try:
                    attachment.start_recording(request)
                except BaseException:
                    reservation.roll_back(keep_new=False)
                    raise
                reservation.discard_previous()
                _wait_for_recording(attachment, pid, seconds)
        except AttachError as error:
            raise InputError(f"cannot attach to process {pid}: {error}") from None
        print_saved_report(reservation.path)


def _wait_for_recording(attachment: Attachment, pid: int, seconds: float | None) -> None:
    try:
        duration = "until Ctrl+C" if seconds is None else f"for {seconds:g} s"
        click.echo(f"Recording process {pid} {duration}.", err=True)
        # The target ends the recording on time by itself, unless it hangs.
        if attachment.wait_until_detached(seconds or math.inf):
            return
    except KeyboardInterrupt:
        pass
    if not attachment.stop_recording():
        click.echo("The program is not responding. It will detach when it resumes.", err=True)
