"""Tests following a capture file that grows, is replaced or is removed."""

import os
import socket
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from support import wait_until
from viewer.scene import build_scene

from framemeter.viewer.capture_view import CaptureFileWatcher

GAME = """
    import os, time
    import framemeter as fm

    def load_level():
        time.sleep(1)

    print("playing", flush=True)
    while not os.path.exists("quit"):
        if os.path.exists("hitch"):
            os.remove("hitch")
            load_level()
        with fm.zone("step"):
            time.sleep(0.005)
        fm.frame()
"""
FAKE_BROWSER = "import sys; print('noise'); open('opened', 'w').write(sys.argv[1])"


def start_live_game(project):
    project.write(GAME)
    project.write(FAKE_BROWSER, "browser.py")
    arguments = ("run", "--live", "--budget=200", "-o", project.capture, "game.py")
    env = {"BROWSER": f'"{sys.executable}" browser.py %s'}
    game = project.spawn("-m", "framemeter", *arguments, env=env)
    return game, game.stderr.readline().split()[-1]


def get_frame_count(tab):
    return int(tab("#metrics dd").first.inner_text().replace(",", ""))


def test_run_live_follows_pauses_and_resumes(project, create_tab):
    tab = create_tab()
    game, url = start_live_game(project)
    with game:
        try:
            tab.open_url(url)
            url_file = project.directory / "opened"
            launch_url = wait_until(lambda: url_file.exists() and url_file.read_text())
            assert launch_url != url
            with urlopen(launch_url) as response:
                assert response.url == url
            with pytest.raises(HTTPError, match="403") as error:
                urlopen(launch_url)
            error.value.close()
            tab.expect_text("#follow", "Live")
            tab.expect_text("#frame-detail", "Frame")
            assert tab("#warnings").inner_text() == ""

            tab.press_keys("Space")
            tab.expect_text("#follow", "Paused")
            frame = wait_until(lambda: tab.get_url_param("frame"))
            (project.directory / "hitch").touch()
            tab.expect_text("#summary", "in load_level")
            tab.expect_heading(f"Frame {frame}")
            count = get_frame_count(tab)
            tab("#follow").click()
            tab.expect_text("#follow", "Live")
            expect(tab("#frame-detail h2")).not_to_have_text(f"Frame {frame}")
            wait_until(lambda: get_frame_count(tab) > count)
        finally:
            (project.directory / "quit").touch()
        output, errors = game.communicate()
    assert (game.returncode, output) == (0, "playing\n")
    assert "load_level" in errors and "Traceback" not in errors
    tab.expect_text(
        "#warnings", "The viewer has stopped. To go on, run: framemeter view out.fmeter"
    )
    # The browser itself logs each request that fails because the server has exited.
    tab.console_messages[:] = [text for text in tab.console_messages if "net::ERR_" not in text]


def test_a_stalled_client_blocks_neither_the_game_nor_its_report(project):
    game, url = start_live_game(project)
    with game, socket.create_connection(("127.0.0.1", urlsplit(url).port)) as stalled_socket:
        try:
            stalled_socket.sendall(b"GET /tracks.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000)
            assert game.stdout.readline() == "playing\n"
            size = wait_until(
                lambda: project.capture.stat().st_size > 100 and project.capture.stat().st_size
            )
            wait_until(lambda: project.capture.stat().st_size > size)
        finally:
            (project.directory / "quit").touch()
        errors = game.communicate()[1]
    assert game.returncode == 0
    assert "FPS" in errors and "Traceback" not in errors


@pytest.mark.parametrize(
    "change_file",
    [os.unlink, lambda path: build_scene(100).save(path)],
    ids=["removed", "overwritten"],
)
def test_a_result_is_discarded_if_its_file_changes_during_the_call(project, change_file):
    build_scene().save(project.capture)
    watcher = CaptureFileWatcher(str(project.capture))

    def analyze_hitch(capture_view):
        return capture_view.get_summary(0).analyzer.analyze_hitch(120)

    def change_file_and_analyze(capture_view):
        change_file(project.capture)
        return capture_view.get_summary(0).analyzer.analyze_hitch(170)

    assert watcher.call_in_epoch(1, analyze_hitch).frame == 120
    assert watcher.call_in_epoch(1, change_file_and_analyze) is None


def test_the_page_follows_a_replaced_emptied_or_overwritten_file(project, start_viewer, create_tab):
    replacement = project.directory / "other.fmeter"
    build_scene().save(project.capture)
    url = start_viewer()
    tab = create_tab().open_url(f"{url}#frame=40")
    tab.expect_heading("Frame 40")
    build_scene(100).save(replacement)
    os.replace(replacement, project.capture)
    tab.expect_text("#metrics", "Frames100")
    tab.expect_heading("Frame 40")

    project.capture.write_bytes(b"")
    tab.expect_text("#warnings", "Waiting for the program")
    build_scene(300, {250: 70}).save(project.capture)
    tab.expect_text("#metrics", "Frames300")
    tab.press_keys("x")
    tab.expect_text(".cause", "+70.0 ms")

    # Overwrite in place: the inode stays the same, and the size grows.
    build_scene(400, {350: 60}).save(replacement)
    with project.capture.open("r+b") as file:
        file.write(replacement.read_bytes())
    tab.expect_text("#metrics", "Frames400")
    tab.press_keys("x")
    tab.expect_text(".cause", "+60.0 ms")

    project.capture.unlink()
    tab.expect_text("#warnings", "out.fmeter")
