"""`framemeter export`."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from framemeter.cli import common
from framemeter.cli.common import InputError, translate_input_errors
from framemeter.exporters import EXPORT_FORMATS, DatasetFormat
from framemeter.format.display_text import escape_unprintable

if TYPE_CHECKING:
    from framemeter.reader.timeline import Timeline


def _parse_frame_range(_: object, __: object, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,18})(-([0-9]{1,18})?)?", text)
    if not match:
        raise click.BadParameter(f"{text!r} is not a frame or a range, such as 200 or 200-260")
    first = int(match[1])
    last = int(match[3] or sys.maxsize) if match[2] else first
    if last < first:
        raise click.BadParameter(f"{text!r} ends before it starts")
    return first, last


@click.command("export")
@click.argument("files", metavar="FILE", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--format", "format_name", type=click.Choice(list(EXPORT_FORMATS)), required=True)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    required=True,
    help="The file, or - for stdout. For parquet, the directory of tables to add to.",
)
@click.option(
    "--frame",
    "--frames",
    "frame_range",
    metavar="N[-[M]]",
    callback=_parse_frame_range,
    help="Only frame N, frames N to M, or with N- all from N on.",
)
@click.option("--series", metavar="NAME", help="Count frames in a named series.")
@click.option(
    "--include-source", is_flag=True, help="For html: embed source lines, and list files."
)
def command(
    files: tuple[str, ...],
    format_name: str,
    output: str,
    frame_range: tuple[int, int] | None,
    series: str | None,
    include_source: bool,
) -> None:
    """Write a capture in another tool's format. There are formats for Perfetto, speedscope, a
    spreadsheet, a browser and a database.

    Only parquet takes several captures, and directories of captures.
    """
    common.raise_on_sigterm()
    export_format = EXPORT_FORMATS[format_name]
    if include_source and not export_format.can_include_source:
        raise click.UsageError(f"--include-source is for html: {format_name} holds no source")
    if isinstance(export_format, DatasetFormat):
        if frame_range or series is not None:
            raise click.UsageError(
                f"{format_name} tables hold whole runs: drop --frame and --series"
            )
        common.require_extra(format_name, export_format.extra, export_format.required_module)
        _export_dataset([Path(file) for file in files], format_name, output)
    elif len(files) > 1:
        raise click.UsageError(f"{format_name} takes one capture. Only parquet takes several.")
    else:
        _export_file(files[0], format_name, output, frame_range, series, include_source)


def _export_dataset(paths: list[Path], format_name: str, output: str) -> None:
    from framemeter.exporters import batch
    from framemeter.reporters.formatting import format_count

    directory = Path(output)
    if output in ("-", "") or (directory.exists() and not directory.is_dir()):
        raise InputError(f"{format_name} is written to a directory, and {output!r} is not one")
    add_capture = partial(EXPORT_FORMATS[format_name].load_writer(), directory)
    added_count = skipped_count = 0
    with translate_input_errors(), common.create_progress_bar() as bar:
        files = batch.find_files(paths, batch.is_capture)
        if not files:
            raise InputError(f"there are no captures (*.fmeter) in {', '.join(map(str, paths))}")
        task = bar.add_task("Exporting", total=len(files))
        for file, result in zip(files, batch.map_files(add_capture, files), strict=True):
            bar.advance(task)
            if isinstance(result, batch.SkippedFile):
                if len(files) == 1:
                    raise InputError(result.reason)
                skipped_count += 1
                common.print_warning(bar, f"Skipped: {result.reason}")
            elif result is not None:
                added_count += 1
                for warning in result:
                    common.print_warning(bar, f"{file}: {warning}")
    message = f"Added {format_count(added_count, 'run')} to {output}."
    if existing_count := len(files) - added_count - skipped_count:
        message += f" {existing_count:,} {'was' if existing_count == 1 else 'were'} there already."
    click.echo(escape_unprintable(message), err=True)
    if skipped_count:
        raise InputError(f"{format_count(skipped_count, 'file')} could not be exported")


def _export_file(
    file: str,
    format_name: str,
    output: str,
    frame_range: tuple[int, int] | None,
    series: str | None,
    include_source: bool,
) -> None:
    from framemeter.exporters.destination import open_destination
    from framemeter.reader.capture import Capture
    from framemeter.reader.timeline import Timeline, find_frame_rows
    from framemeter.summary import Summary

    write = EXPORT_FORMATS[format_name].load_writer()
    with translate_input_errors():
        capture = Capture(file)
        frames = capture.get_series(series)
        rows = frame_range and find_frame_rows(frames, *frame_range)
        if frame_range and not rows:
            frames.get_row(frame_range[0])  # raises an error that lists the valid frames
        timeline = Timeline(capture, frames, rows)
        with (
            open_destination(output, format_name) as target,
            _show_progress(timeline, is_enabled=not target.isatty()),
        ):
            notices = write(timeline, target, True) if include_source else write(timeline, target)
        for message in (*(notices or ()), *Summary(capture, series).get_warnings()):
            click.echo(escape_unprintable(message), err=True)


@contextmanager
def _show_progress(timeline: Timeline, is_enabled: bool) -> Iterator[None]:
    if not (is_enabled and common.is_stderr_terminal()):
        yield
        return
    with common.create_progress_bar() as bar:
        # The bar is indeterminate until events are read, which some formats never report.
        task = bar.add_task("Exporting", total=None)
        total = timeline.count_events()
        timeline.report_progress = lambda count: bar.update(task, total=total, advance=count)
        yield
