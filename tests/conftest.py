import os
import signal
import subprocess

import pytest
from hypothesis import settings
from support import Project, require_program, skip_missing_dependency

# A background job starts with Ctrl+C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def display():
    """The environment for a real X display, on Xvfb."""
    command = [
        require_program("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x800x24",
        "-noreset",
    ]
    with subprocess.Popen(
        [*command, "-nolisten", "tcp"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11"}
        finally:
            server.terminate()


# Playwright runs an event loop in this thread, which other modules' asyncio tests cannot have.
@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, through Playwright."""
    path = os.environ.get("CHROMIUM") or require_program("chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        skip_missing_dependency("playwright")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=[*quiet, "--disable-quic"])
        yield chromium
        chromium.close()
