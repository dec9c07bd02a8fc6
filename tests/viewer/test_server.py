"""Tests `framemeter view`, and the requests that the server rejects."""

import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from capture_builder import CaptureBuilder


def send_get(url, path, **headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", urlsplit(url).path.rstrip("/") + path, headers=headers)
    with connection.getresponse() as response:
        body = response.read()
    connection.close()
    return response.status, body


@pytest.mark.parametrize("path", ["/", "/api/state?epoch=0&first_site=0"])
def test_a_foreign_host_or_origin_is_rejected(scene_url, path):
    server_host = urlsplit(scene_url).netloc
    assert server_host.startswith("127.0.0.1:")
    assert send_get(scene_url, path, Origin=f"http://{server_host}")[0] == 200
    assert send_get(scene_url, path, Host="localhost:8000")[0] == 200  # through a forwarded port
    for host in ("example.invalid", "127.0.0.1.example.invalid", ""):
        assert send_get(scene_url, path, Host=host)[0] == 403
    for origin in ("http://example.invalid", "null", "http://127.0.0.1:1"):
        assert send_get(scene_url, path, Origin=origin)[0] == 403


def test_only_static_assets_are_served(scene_url):
    assert send_get(scene_url, "/main.js")[0] == 200
    for path in (
        "/made.py",
        "/out.fmeter",
        "/../server.py",
        "/..%2Fserver.py",
        "/types.d.ts",
        "/api/unknown",
    ):
        assert send_get(scene_url, path)[0] == 404


@pytest.mark.parametrize(
    "query",
    [
        "frame?row=-1",
        "frame?row=200",
        "frame?row=x",
        "frame?series=9&row=0",
        "range?span=5-2",
        "statistics?span=0-999&thread=1",
        "timeline?from_ns=0",
        f"timeline?from_ns=0&to_ns={10**400}&pixels=1",
    ],
)
def test_an_invalid_request_gets_an_error(scene_url, query):
    status, body = send_get(scene_url, f"/api/{query}&epoch=1")
    assert status == 400 and json.loads(body)["error"]


def test_a_request_for_another_epoch_is_stale(scene_url):
    assert json.loads(send_get(scene_url, "/api/frame?epoch=1&row=120")[1])["is_hitch"]
    assert json.loads(send_get(scene_url, "/api/frame?epoch=2&row=120")[1]) == {"stale": True}


def test_every_request_needs_the_token(scene_url):
    origin, token = scene_url.rstrip("/").rsplit("/", 1)
    assert len(token) >= 32
    for prefix in ("", "/", f"/{token[:-1]}", f"/{token}0", f"/{'0' * 32}", "/%C3%A9", "/0"):
        for path in (
            "/",
            "/main.js",
            "/api/state?epoch=0&first_site=0",
            "/api/frame?epoch=1&row=120",
        ):
            status, body = send_get(origin, prefix + path)
            assert (status, token.encode() in body) == (403, False)


def test_each_viewer_has_its_own_token(project, start_viewer, scene_url):
    CaptureBuilder({}).save(project.capture)
    assert urlsplit(start_viewer()).path != urlsplit(scene_url).path


def test_invalid_input_gets_a_one_line_error(project):
    def get_error(*arguments):
        result = project.framemeter("view", *arguments, "--no-browser", status=2)
        assert result.stdout == "" and result.stderr.count("\n") == 1
        return result.stderr

    assert "missing.fmeter" in get_error("missing.fmeter")
    assert "not a framemeter capture" in get_error(project.write("print()"))
    assert "is empty" in get_error(project.write("", "empty.fmeter"))
    CaptureBuilder({}).save(project.capture)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert f"cannot listen on port {port}" in get_error(project.capture, "--port", port)
