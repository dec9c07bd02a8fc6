"""Tests the standalone HTML export."""

import io
import re

import numpy as np
from capture_builder import CaptureBuilder
from support import wait_until
from viewer.scene import MS, WORST_FRAME, build_scene, get_lane_y

from framemeter.exporters.html import write_page
from framemeter.reader.timeline import Timeline


def export_page(project, *arguments):
    project.framemeter("export", project.capture, "--format=html", "-o", "page.html", *arguments)
    project.capture.unlink()
    return (project.directory / "page.html").as_uri()


def test_the_page_embeds_all_frame_times_and_the_worst_frames(project, create_tab):
    source = "pass\n" * 6 + "load_level()"
    build_scene(sources={"made.py": source}).save(project.capture)
    project.write(source, "made.py")
    tab = create_tab(offline=True).open_url(export_page(project, "--include-source"))
    tab.expect_heading(f"Frame {WORST_FRAME}")
    tab.expect_text(".cause", "+90.0 msload, boss.png")
    tab.expect_text(".source .current-line", "load_level()")
    tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(1)), "90.0 ms")
    tab.press_keys("3")
    wait_until(lambda: [row[1] for row in tab.get_rows("zones")] == ["200", "200", "200", "3"])
    tab.press_keys("/")
    tab.page.keyboard.type("load")
    tab.press_keys("Enter", "Enter")
    tab.expect_heading("Frame 170")

    tab.page.mouse.click(*tab.get_bar_point(190))
    tab.expect_text("#frame-detail .title", "Frame 190Not a hitch16.0 ms")
    tab.expect_text("#frame-detail", "This page holds only some frames in full")
    tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(0)), "No zones: not in this page")
    tab("#zones tbody tr").first.click()
    tab.drag_mouse(tab.get_bar_point(10), tab.get_bar_point(20))
    tab.expect_text("#zones", "This page holds only some frames in full")


def test_the_page_opens_on_the_requested_frame(project, create_tab):
    build_scene().save(project.capture)
    tab = create_tab().open_url(export_page(project, "--frame=190"))
    tab.expect_heading("Frame 190")
    tab.expect_text("#frame-detail", "Where its work went")
    tab.expect_text("#frame-detail", "This page holds no source.")
    tab.expect_text("#metrics", "Frames200")


def test_a_noisy_hour_fits_in_five_megabytes(project):
    random = np.random.default_rng(1)
    boundaries = np.cumsum(random.integers(14 * MS, 19 * MS, 216_001)).tolist()
    counters = {f"counter {n}": random.random(216_000).tolist() for n in range(2)}
    capture = CaptureBuilder({}, boundaries={"frames": boundaries}, counters=counters).save(
        project.capture
    )
    write_page(Timeline(capture, capture.main_series), page := io.BytesIO())
    assert 400_000 < page.tell() <= 5_000_000
    assert not re.search(rb'(src|href)="(?!data:)', page.getvalue())
