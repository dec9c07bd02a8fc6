"""`framemeter compare`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from framemeter.cli.common import InputError, create_console, translate_input_errors

if TYPE_CHECKING:
    from framemeter.comparison.evaluation import Comparison

MAX_CAPTURES = 50


@click.command("compare")
@click.argument("before", type=click.Path(readable=False))
@click.argument("after", type=click.Path(readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option("--html", metavar="FILE", help="Also write a side-by-side HTML page.")
@click.option("--series", metavar="NAME", help="Compare a named series of frames.")
@click.option("--fail-on-regression", is_flag=True, help="Exit with status 1 on a regression.")
def command(
    before: str,
    after: str,
    as_json: bool,
    markdown: bool,
    html: str | None,
    series: str | None,
    fail_on_regression: bool,
) -> None:
    """Show the significant differences between two captures.

    BEFORE and AFTER may each be a directory of captures.
    """
    from framemeter.comparison.evaluation import ComparisonVerdict
    from framemeter.reporters.json.comparison import serialize_comparison
    from framemeter.reporters.markdown import format_markdown
    from framemeter.reporters.text.comparison import print_comparison

    if as_json and markdown:
        raise InputError("specify --json or --markdown, not both")
    with translate_input_errors():
        comparison = load_comparison(before, after, series)
        if html is not None:
            from framemeter.exporters.destination import open_destination
            from framemeter.viewer import standalone

            with open_destination(html, "html") as file:
                standalone.write_comparison(comparison, file)
        if as_json:
            click.echo(json.dumps(serialize_comparison(comparison)))
        elif markdown:
            # Markdown goes to a file or a web service, so ignore the console's code page.
            click.echo(format_markdown(comparison).encode())
        else:
            print_comparison(comparison, create_console())
    if fail_on_regression and comparison.verdict == ComparisonVerdict.REGRESSION:
        sys.exit(1)


def load_comparison(before: str, after: str, series: str | None = None) -> Comparison:
    from framemeter.comparison.evaluation import Comparison
    from framemeter.reader.capture import Capture
    from framemeter.summary import Summary

    sides = _list_capture_paths(before), _list_capture_paths(after)
    return Comparison(*([Summary(Capture(path), series) for path in side] for side in sides))


def _list_capture_paths(name: str) -> list[Path]:
    if not name:  # such as an unset shell variable
        raise InputError("a capture's path is empty")
    if not Path(name).is_dir():
        return [Path(name)]
    # Skip hidden files, such as macOS's "._game.fmeter".
    paths = sorted(Path(name).glob("[!.]*.fmeter", case_sensitive=False))
    if not 0 < len(paths) <= MAX_CAPTURES:
        raise InputError(f"{name} holds {len(paths):,} captures: give from 1 to {MAX_CAPTURES}")
    return paths
