"""`framemeter bottleneck`."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import click

from framemeter.cli.common import InputError, translate_input_errors
from framemeter.cli.run import parse_program
from framemeter.format.schema.kinds import EndReason, Level
from framemeter.graphics.bottleneck_experiments import START_DELAY_VARIABLE
from framemeter.launch_config import LaunchConfig
from framemeter.launcher import parent
from framemeter.recorder.settings import Settings


@click.command("bottleneck", context_settings={"allow_interspersed_args": False})
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option(
    "--after",
    type=click.FloatRange(0, 3600),
    default=0.5,
    show_default=True,
    metavar="SECONDS",
    help="The delay before measuring, for the program to reach the scene of interest.",
)
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is a module, as for python -m.")
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def command(
    as_json: bool, after: float, is_module: bool, script: str, args: tuple[str, ...]
) -> None:
    """Test whether the CPU, the GPU or the driver is the bottleneck.

    The image flickers for a few seconds, and then the program is ended.
    """
    program = parse_program(script, is_module, args)
    settings = Settings(program.name, program.find_root(), level=Level.STATS, experiments=True)
    os.environ[START_DELAY_VARIABLE] = str(after)
    with translate_input_errors(), tempfile.TemporaryDirectory(prefix="framemeter-") as directory:
        path = os.path.join(directory, "experiments.fmeter")
        with _redirect_stdout_to_stderr():
            status = parent.run_program(program, LaunchConfig(path, settings, os.getpid()))

        from framemeter.analysis import bottleneck
        from framemeter.reader.capture import Capture
        from framemeter.reporters.json.bottleneck import serialize_bottleneck
        from framemeter.reporters.text.bottleneck import format_bottleneck

        capture = Capture(path)
        result = bottleneck.find_bottleneck(capture)
    if status and not result.gains and capture.info.end_reason != EndReason.FRAME_LIMIT:
        raise InputError(f"{program.name} ended with status {status} before it could be measured")
    if as_json:
        click.echo(json.dumps(serialize_bottleneck(result), indent=2))
    else:
        click.echo("\n".join(format_bottleneck(result)))


@contextmanager
def _redirect_stdout_to_stderr() -> Iterator[None]:
    """Keeps the program's output off standard output, which is reserved for the result."""
    original_stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(original_stdout, 1)
        os.close(original_stdout)
