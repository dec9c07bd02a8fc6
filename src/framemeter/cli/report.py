"""`framemeter report`."""

import json

import click

from framemeter.cli.common import create_console, translate_input_errors


@click.command("report")
@click.argument("file", type=click.Path(readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every hitch and zone.")
@click.option(
    "--frame", type=int, metavar="N", help="Show one frame's tree beside a typical frame's."
)
@click.option("--series", metavar="NAME", help="Report on a named series of frames.")
def command(file: str, as_json: bool, frame: int | None, series: str | None) -> None:
    """Explain the slow frames in a capture."""
    from framemeter.reader.capture import Capture
    from framemeter.summary import Summary

    with translate_input_errors():
        summary = Summary(Capture(file), series)
        row = None if frame is None else summary.frames.get_row(frame)
        if as_json:
            from framemeter.reporters.json.report import serialize_report

            click.echo(json.dumps(serialize_report(summary, row)))
            return
        from framemeter.reporters.text.frame import print_frame
        from framemeter.reporters.text.report import print_report

        if row is None:
            print_report(summary, create_console())
        else:
            print_frame(summary, row, create_console())
