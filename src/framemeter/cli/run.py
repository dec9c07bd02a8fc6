"""`framemeter run`."""

import os
import shlex
from contextlib import ExitStack
from typing import Any, NoReturn

import click

from framemeter.cli.common import InputError, create_console, translate_input_errors
from framemeter.format.display_text import escape_unprintable
from framemeter.format.records import CaptureError
from framemeter.format.schema.kinds import EndReason, Level
from framemeter.launch_config import LaunchConfig
from framemeter.launcher import parent
from framemeter.launcher.parent import Program
from framemeter.launcher.reservation import CaptureReservation
from framemeter.overlay.keys import parse_bindings
from framemeter.recorder.settings import DEFAULT_FLIGHT_MB, Settings, create_settings

output_option = click.option(
    "-o",
    "--output",
    "path",
    metavar="FILE",
    help="The capture to write. By default, a new file named after the program.",
)
budget_option = click.option(
    "--budget",
    "budget_ms",
    type=float,
    metavar="MS",
    help="The frame budget. By default, derived from the program's target frame rate.",
)
frame_function_option = click.option(
    "--frame-function", metavar="NAME", help="Treat each call of this function as a frame."
)


@click.command("run", context_settings={"allow_interspersed_args": False})
@output_option
@click.option(
    "--frames",
    "max_frame_count",
    type=click.IntRange(1),
    metavar="N",
    help="End the program after N frames.",
)
@budget_option
@click.option(
    "--level",
    type=click.Choice(list(map(str, Level))),
    help="By default, FRAMEMETER_LEVEL or full.",
)
@click.option("--all-calls", is_flag=True, help="Record every Python call, however short.")
@click.option("--flight", is_flag=True, help="For long sessions: keep zones only around hitches.")
@click.option(
    "--max-mb",
    type=float,
    metavar="MB",
    help=f"The capture's size limit. It implies --flight.  [default: {DEFAULT_FLIGHT_MB}]",
)
@click.option("--children", is_flag=True, help="Record child processes too, each to its own file.")
@frame_function_option
@click.option("--overlay", is_flag=True, help="Start with the overlay visible.")
@click.option("--key", "keys", multiple=True, metavar="ACTION=KEYS", help="Rebind a hotkey.")
@click.option("--live", is_flag=True, help="Follow the program in the viewer.")
@click.option(
    "--gpu", is_flag=True, help="Add GPU time, redundant state and the more expensive counters."
)
@click.option(
    "--renderdoc", is_flag=True, help="Load RenderDoc, and capture the frame after a hitch."
)
@click.option(
    "--validate", is_flag=True, help="Enable Vulkan's validation layer or GL's debug output."
)
@click.option("--idle-gc", is_flag=True, help="Collect garbage in the idle time between frames.")
@click.option("--filter-gl", is_flag=True, help="Skip redundant OpenGL state calls.")
@click.option(
    "--label", "labels", multiple=True, metavar="NAME=VALUE", help="Label the capture, for fleet."
)
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is a module, as for python -m.")
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def command(
    path: str | None,
    max_frame_count: int | None,
    keys: tuple[str, ...],
    labels: tuple[str, ...],
    live: bool,
    is_module: bool,
    script: str,
    args: tuple[str, ...],
    **options: Any,
) -> None:
    """Run a program unchanged, and explain its slow frames.

    All arguments after SCRIPT are passed to the program.
    """
    program = parse_program(script, is_module, args)
    with translate_input_errors(ValueError):
        settings = create_settings(
            program.name,
            program.find_root(),
            auto=True,
            keys=dict(binding.partition("=")[::2] for binding in keys),
            labels=dict(label.partition("=")[::2] for label in labels),
            **options,
        )
        parse_bindings(settings.keys or {})
    record_and_report(program, settings, path, max_frame_count, live)


def parse_program(script: str, is_module: bool, args: tuple[str, ...]) -> Program:
    if not is_module and not os.path.exists(script):
        raise InputError(f"{script}: no such file. For a module, put -m before its name.")
    return Program(script, is_module, args)


def record_and_report(
    program: Program,
    settings: Settings,
    path: str | None,
    max_frame_count: int | None,
    live: bool = False,
) -> NoReturn:
    with translate_input_errors():
        reservation = CaptureReservation(path, settings.program.removesuffix(".py"))
    with reservation:
        config = LaunchConfig(
            os.path.abspath(reservation.path), settings, os.getpid(), max_frame_count
        )
        status = _record_program(program, config, reservation, live)
        try:
            with translate_input_errors():
                path = _finalize_output(reservation, status)
            if path and print_saved_report(path, has_failed=status == 1) == EndReason.FRAME_LIMIT:
                status = 0
        except InputError as error:
            click.echo(f"framemeter: no report: {error.format_message()}", err=True)
        except OSError:
            pass  # standard error is closed, but the program's status must still be returned
    parent.exit_with_status(status)


def _record_program(
    program: Program, config: LaunchConfig, reservation: CaptureReservation, live: bool
) -> int:
    if config.settings.flight_mb is not None:
        reservation.allow_replacement()
    with ExitStack() as cleanups:
        if live:
            from framemeter.viewer.live import serve_live_capture

            cleanups.enter_context(serve_live_capture(reservation.path))
        status = parent.run_program(program, config)
        reservation.renew_lock()
    return status


def _finalize_output(reservation: CaptureReservation, status: int) -> str | None:
    """Keeps the new capture in place of an earlier one, unless the program failed before a frame.

    Returns the new capture's path, or None if the program never started.
    """
    if reservation.previous_path is None:
        return reservation.path
    from framemeter.reader.capture import Capture

    try:
        capture = Capture(reservation.path)
    except CaptureError:
        program_ran = False
    else:
        if status == 0 or len(capture.main_series):
            reservation.discard_previous()
            return reservation.path
        program_ran = any(site.is_user_code for site in capture.sites)
    new_path = reservation.roll_back(keep_new=program_ran)
    message = f"framemeter: no frame was recorded, so {reservation.path} is left as it was."
    click.echo(escape_unprintable(message), err=True)
    return new_path


def print_saved_report(path: str, has_failed: bool = False) -> EndReason | None:
    """Prints the report on standard error, and returns why the recording ended."""
    from framemeter.reader.capture import Capture
    from framemeter.reporters.text.report import print_report
    from framemeter.summary import Summary

    console = create_console(stderr=True)
    with translate_input_errors():
        summary = Summary(Capture(path))
        console.print()
        if has_failed and summary.statistics is None:
            console.print("The program failed before a frame was seen.", style="bold")
        else:
            print_report(summary, console)
    frame_option = f" --frame {summary.hitches[0].frame}" if summary.hitches else ""
    hint = f"Saved. For more: framemeter report {shlex.quote(path)}{frame_option}"
    console.print(escape_unprintable(hint), style="dim", soft_wrap=True)
    return summary.capture.info.end_reason
