"""`framemeter view`."""

import os
import signal

import click

from framemeter.cli.common import InputError, translate_input_errors


@click.command("view")
@click.argument("file", type=click.Path(readable=False))
@click.argument("after", type=click.Path(readable=False), required=False)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, a free port."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(file: str, after: str | None, port: int, no_browser: bool) -> None:
    """Explore a capture in the browser, even while it is being written.

    With AFTER, compare the two side by side. Either may then be a directory of captures.
    """
    from framemeter.cli.compare import load_comparison
    from framemeter.viewer.capture_view import CaptureFileWatcher
    from framemeter.viewer.routes.comparison import describe_comparison, list_charted_paths
    from framemeter.viewer.server import ViewerServer

    with translate_input_errors():
        if after is None:
            watchers, comparison_response = [CaptureFileWatcher(os.path.abspath(file))], None
            watchers[0].validate_file()
        else:
            comparison = load_comparison(file, after)
            watchers = [CaptureFileWatcher(path) for path in list_charted_paths(comparison)]
            comparison_response = describe_comparison(comparison)
    try:
        viewer = ViewerServer(watchers, port, comparison_response)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot listen on port {port}: {reason}") from None
    # Handle Ctrl+C from when the address is printed, which is before the server starts.
    signal.signal(signal.SIGINT, lambda *_: viewer.request_shutdown())
    click.echo(viewer.url)
    click.echo("Press Ctrl+C to stop.", err=True)
    if not no_browser:
        viewer.open_browser()
    viewer.serve_forever()
