"""Serves a capture while its program runs."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from framemeter.viewer.capture_view import CaptureFileWatcher
from framemeter.viewer.server import ViewerServer

# Long enough for an open page to request the last frames.
SHUTDOWN_DELAY_SECONDS = 1.5


@contextmanager
def serve_live_capture(path: str) -> Iterator[None]:
    """The server only reads `path`, from the launcher process, so it cannot block the game."""
    server = ViewerServer([CaptureFileWatcher(path)])
    thread = threading.Thread(target=server.serve_forever, name="viewer", daemon=True)
    thread.start()
    click.echo(f"framemeter: following at {server.url}", err=True)
    server.open_browser()
    try:
        yield
        if server.request_count:
            time.sleep(SHUTDOWN_DELAY_SECONDS)
    finally:
        server.request_shutdown()
        thread.join(2)
