"""The `framemeter` command."""

import importlib
import io
import os
import sys
from contextlib import suppress

import click

from framemeter.files.atomic import remove_pending_files

# Each name is a module of this package that defines `command`. It is imported only when used.
COMMANDS = "demo run report view export attach bottleneck compare check fleet atlas doctor".split()


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"framemeter.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="framemeter")
def command_group() -> None:
    """Which frames were slow, and why: the frame profiler for real-time Python."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command_group(prog_name="framemeter", windows_expand_args=False)
    except OSError as error:
        # Commands report errors in their own files, so this is standard output, as on a full disk.
        with suppress(OSError):
            click.echo(f"Error: {error.filename or 'standard output'}: {error.strerror}", err=True)
        sys.exit(2)
    finally:
        remove_pending_files()
        _discard_unwritable_output()


def _discard_unwritable_output() -> None:
    """Prevents a failed flush at exit, which would print a traceback and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
