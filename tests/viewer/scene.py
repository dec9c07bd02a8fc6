"""A synthetic capture with known times, and a page object for the viewer."""

import math
import re
import signal
import sys
from contextlib import contextmanager

from capture_builder import CaptureBuilder, make_zone
from playwright.sync_api import expect
from support import wait_until

from framemeter.format.constants import DETAIL, INFO
from framemeter.viewer.routes.context import RequestContext
from framemeter.viewer.source import SnippetLoader
from framemeter.viewer.zone_index.index import TimeBudget

MS = 1_000_000
STARTUP_NS = 50 * MS
HITCHES_MS = {40: 30, 120: 90, 170: 50}
WORST_FRAME = 120


def build_scene(frame_count=200, hitches_ms=HITCHES_MS, load_name="load", **options):
    """Frames of 16 ms: `update` has 4 ms with 1 ms of `collide` in it, then `draw` has 2 or 3."""
    events, worker, boundaries = make_zone("boot", MS, 41 * MS), [], [STARTUP_NS]
    for number in range(frame_count):
        start, extra = boundaries[-1], hitches_ms.get(number, 0) * MS
        children = [make_zone("collide", start + MS, start + 2 * MS)]
        if extra:
            load_start = start + 3 * MS
            detail = [(load_start, DETAIL, "boss.png")]
            children.append([(load_start, INFO, f"level {number}")])
            children.append(make_zone(load_name, load_start, load_start + extra, detail))
        update_end = start + 4 * MS + extra
        events += make_zone("update", start + 1, update_end + 1, *children)
        events += make_zone("draw", update_end + MS, update_end + (3 + number % 2) * MS)
        worker += make_zone("stream", start + 2 * MS, start + 14 * MS)
        boundaries.append(start + 16 * MS + extra)
    return CaptureBuilder(
        {"MainThread": events, "worker": worker, "GPU": make_zone("pass", MS, 4000 * MS)},
        50,
        {"frames": boundaries, "fixed": list(range(STARTUP_NS, boundaries[-1], 10 * MS))},
        {"enemies": [float(number) for number in range(frame_count)]},
        **options,
    )


def build_context(view, budget_seconds=math.inf):
    return RequestContext(
        view, 0, SnippetLoader(view.capture, enabled=False), TimeBudget(budget_seconds)
    )


@contextmanager
def run_viewer(project, *arguments):
    """Yield the URL of `framemeter view`, and assert that it exits silently on Ctrl+C."""
    with project.spawn(
        "-m", "framemeter", "view", project.capture, "--no-browser", *arguments
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        assert server.communicate()[1] == "Press Ctrl+C to stop.\n"


class Tab:
    def __init__(self, page):
        self.page = page
        self.console_messages = []
        page.on("console", lambda message: self.console_messages.append(message.text))
        page.on("pageerror", lambda error: self.console_messages.append(str(error)))

    def __call__(self, selector):
        return self.page.locator(selector)

    def open_url(self, url):
        self.page.goto(url)
        self.expect_text("#timeline[aria-busy=false]", "")
        return self

    def expect_text(self, selector, text):
        expect(self(selector).first).to_contain_text(text, timeout=30_000)

    def expect_heading(self, heading):
        expect(self("#frame-detail h2")).to_have_text(heading, timeout=30_000)

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def get_rows(self, tab):
        return self.page.eval_on_selector_all(
            f"#{tab} tbody tr", "rows => rows.map(row => [...row.cells].map(c => c.textContent))"
        )

    def get_url_param(self, key):
        match = re.search(rf"[#&]{key}=([^&]*)", self.page.evaluate("location.hash"))
        return match and match[1]

    def get_view_ms(self):
        """Return the time range of the timeline, once it is in the URL."""
        return [
            int(edge) / MS for edge in wait_until(lambda: self.get_url_param("view")).split("-")
        ]

    def get_view_after(self, action):
        """Call `action`, wait for the timeline's time range to change, and return that range."""
        before = self.get_view_ms()
        action()
        wait_until(lambda: self.get_view_ms() != before)
        return self.get_view_ms()

    def get_bar_point(self, row, frame_count=200, first=0):
        box = self("#chart").bounding_box()
        fraction = (row + 0.5 - first) / frame_count
        return box["x"] + 58 + fraction * (box["width"] - 70), box["y"] + 50

    def get_timeline_point(self, fraction, y):
        box = self("#timeline").bounding_box()
        return box["x"] + fraction * box["width"], box["y"] + y

    def drag_mouse(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def wait_for_tooltip(self, position, text):
        """Keep moving the pointer to `position` until the zones there have loaded."""

        def has_tooltip():
            self.page.mouse.move(position[0] + 0.25, position[1])
            self.page.mouse.move(*position)
            return self("#tooltip").is_visible() and text in self("#tooltip").inner_text()

        wait_until(has_tooltip)
        return self("#tooltip").inner_text()

    def find_color_columns(self, canvas, color):
        """Return the x positions at which `canvas` has `color`, as fractions of its width."""
        return self.page.evaluate(
            """async ([id, name]) => {
              const { resolveColor } = await import("./canvas.js");
              await new Promise(requestAnimationFrame);
              const canvas = document.getElementById(id), { width, height } = canvas;
              const copy = new OffscreenCanvas(width, height).getContext("2d");
              copy.drawImage(canvas, 0, 0);
              const { data } = copy.getImageData(0, 0, width, height), columns = new Set();
              for (let i = 0; i < data.length; i += 4)
                if (`rgb(${data[i]}, ${data[i + 1]}, ${data[i + 2]})` === resolveColor(name))
                  columns.add((i / 4) % width);
              return [...columns].map((x) => x / width).sort();
            }""",
            [canvas, color],
        )


def get_lane_y(depth):
    """Return the center of a lane of the main thread, which is below the GPU's single lane."""
    return 56 + 40 + 19 + 18 * depth + 9
