"""The viewer's HTTP server. It serves the page and its API on loopback, behind a random token."""

import inspect
import logging
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, QueryParams
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from framemeter.viewer import STATIC_DIRECTORY
from framemeter.viewer.capture_view import CaptureFileWatcher, CaptureView
from framemeter.viewer.encoding import encode_json
from framemeter.viewer.responses import ComparisonResponse
from framemeter.viewer.routes.context import RequestContext
from framemeter.viewer.routes.endpoints import HANDLERS, Handler
from framemeter.viewer.routes.state import get_state
from framemeter.viewer.source import SnippetLoader

# `mimetypes` reads the Windows registry, which may give types that a browser would reject.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost")
_TOKEN_BYTES = 16
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

type _Endpoint = Callable[[CaptureFileWatcher, QueryParams], object]


class ViewerServer:
    """Binds its port on construction, so that a page can connect before `serve_forever` is called.

    With `comparison`, the root page shows it, and the page of `watchers[N]` is under /N/.
    """

    def __init__(
        self,
        watchers: Sequence[CaptureFileWatcher],
        port: int = 0,
        comparison: ComparisonResponse | None = None,
    ) -> None:
        self._watchers, self._comparison = watchers, comparison
        self._lock = threading.Lock()
        self._assets = {
            path.name: path for path in STATIC_DIRECTORY.iterdir() if path.suffix in _MEDIA_TYPES
        }
        self._token = secrets.token_hex(_TOKEN_BYTES)
        self._launch_token: str | None = None
        self._app = Starlette(routes=self._build_routes())
        self.request_count = 0
        self._socket = socket.create_server((_LOOPBACK_HOSTS[0], port))
        # Connections inherit this option. Without it, a small response waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._origin = f"http://{_LOOPBACK_HOSTS[0]}:{self._socket.getsockname()[1]}"
        self.url = f"{self._origin}/{self._token}/"
        config = uvicorn.Config(
            self,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)
        # Closing a stalled connection at shutdown is expected, so it is not logged.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not self._server.should_exit)

    def _build_routes(self) -> list[Route]:
        endpoints: dict[str, _Endpoint] = {
            name: partial(_call_handler, handler) for name, handler in HANDLERS.items()
        }
        endpoints["state"] = lambda watcher, query: get_state(
            watcher, **_parse_arguments(get_state, query)
        )
        if self._comparison:
            endpoints["comparison"] = lambda *_: self._comparison
        routes = []
        # The token is a path prefix, so that all of the page's relative URLs include it.
        for prefix in (f"/{self._token}", f"/{self._token}/{{capture:int}}"):
            routes += [Route(prefix + path, self._serve_asset) for path in ("/", "/{name}")]
            routes += [
                Route(f"{prefix}/api/{name}", partial(self._serve_json, endpoint))
                for name, endpoint in endpoints.items()
            ]
        return routes

    def serve_forever(self) -> None:
        """Serve until `request_shutdown` or, on the main thread, until Ctrl+C."""
        self._server.run([self._socket])

    def request_shutdown(self) -> None:
        self._server.should_exit = True

    def open_browser(self) -> None:
        """Use a detached process, so that the browser shares neither our output nor our signals."""
        # Other users can read a command line, so this URL is valid only once.
        self._launch_token = secrets.token_hex(_TOKEN_BYTES)
        launch_url = f"{self._origin}/{self._launch_token}/"
        command = [sys.executable, "-P", "-m", "webbrowser", "-t", launch_url]
        devnull = subprocess.DEVNULL
        process = subprocess.Popen(
            command, stdin=devnull, stdout=devnull, stderr=devnull, start_new_session=True
        )
        threading.Thread(target=process.wait, daemon=True).start()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        is_same_origin = headers.get("origin") in (None, f"http://{host}")
        token = scope["path"].removeprefix("/").partition("/")[0]
        app: ASGIApp
        if host.partition(":")[0] not in _LOOPBACK_HOSTS or not is_same_origin:
            app = PlainTextResponse("The Host or Origin header is not this server's.", 403)
        elif _is_same_token(token, self._token):
            app = self._app
        elif self._launch_token and _is_same_token(token, self._launch_token):
            self._launch_token = None
            app = RedirectResponse(f"/{self._token}/", headers=_HEADERS)
        else:
            app = PlainTextResponse("Open the full URL that framemeter printed.", 403)
        await app(scope, receive, send)

    async def _serve_asset(self, request: Request) -> Response:
        page = "compare.html" if self._comparison and not request.path_params else "index.html"
        if not (path := self._assets.get(request.path_params.get("name", page))):
            return PlainTextResponse("Not Found", 404)
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[path.suffix])

    def _serve_json(self, endpoint: _Endpoint, request: Request) -> Response:
        with self._lock:
            self.request_count += 1
            try:
                watcher = self._watchers[request.path_params.get("capture", 0)]
                status, body = 200, endpoint(watcher, request.query_params)
            except (LookupError, ValueError, OverflowError, OSError) as error:
                status, body = 400, {"error": str(error)}
        return Response(encode_json(body), status, _HEADERS, "application/json")


def _is_same_token(actual: str, expected: str) -> bool:
    return secrets.compare_digest(actual.encode(errors="replace"), expected.encode())


def _call_handler(handler: Handler, watcher: CaptureFileWatcher, query: QueryParams) -> object:
    def call_with_view(view: CaptureView) -> object:
        snippets = SnippetLoader(view.capture, enabled=True)
        context = RequestContext(view, int(query.get("series", 0)), snippets)
        return handler(context, **_parse_arguments(handler, query))

    return watcher.call_in_epoch(int(query["epoch"]), call_with_view) or {"stale": True}


def _parse_arguments(handler: Handler, query: QueryParams) -> dict[str, Any]:
    """Convert the query parameter for each argument after the first to its annotated type."""
    _, *parameters = inspect.signature(handler).parameters.values()
    return {parameter.name: parameter.annotation(query[parameter.name]) for parameter in parameters}
