"""Tests each interaction in Chromium, on a capture with known times."""

import pytest
from playwright.sync_api import expect
from support import wait_until
from viewer.scene import WORST_FRAME, get_lane_y

# Frame 120 starts after the start-up, 120 frames of 16 ms, and the first hitch's 30 ms.
WORST_MS = (2000, 2106)


def test_opens_on_the_worst_hitch_with_its_cause_and_source(tab):
    tab.expect_heading(f"Frame {WORST_FRAME}")
    tab.expect_text("#frame-detail .title", "Hitch106 ms")
    tab.expect_text("#frame-detail .compare", "This frame106 ms workTypical16.0 ms work")
    tab.expect_text(".cause summary", "+90.0 msload, boss.pngmade.py:7")
    tab.expect_text(".source .current-line", "line_7 = 7")
    tab.expect_text("#frame-detail", "3 hitches with this cause")
    tab.expect_text("#frame-detail table", "enemies120")
    tab.expect_text("#metrics", "Frames200")
    tab.expect_text("#summary", "3 times+50.0 msworst: frame 120")
    assert tab.get_view_ms() == pytest.approx(WORST_MS, abs=4)
    page_size = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert tab.page.evaluate(page_size) == [1280, 720]


def test_clicks_keys_and_buttons_move_between_frames(tab):
    assert "Frame 10: 16.0 ms" in tab.wait_for_tooltip(tab.get_bar_point(10), "Frame 10")
    tab.page.mouse.click(*tab.get_bar_point(10))
    tab.expect_heading("Frame 10")
    tab.expect_text("#frame-detail", "Where its work went")
    for key, frame in [
        ("ArrowRight", 11),
        ("ArrowLeft", 10),
        ("n", 40),
        ("n", 120),
        ("p", 40),
        ("x", 120),
    ]:
        tab.press_keys(key)
        tab.expect_heading(f"Frame {frame}")
    tab("#next-hitch").click()
    tab.expect_heading("Frame 170")
    expect(tab("#next-hitch")).to_be_disabled()
    tab("#frame-detail .related-hitches button").first.click()
    tab.expect_heading("Frame 40")
    tab("#summary tr").first.press("Enter")
    tab.expect_heading("Frame 120")
    tab("#previous-hitch").click()
    tab.expect_heading("Frame 40")
    tab("#worst-frame").click()
    tab.expect_heading("Frame 120")


def test_a_range_has_its_own_statistics(tab):
    tab.drag_mouse(tab.get_bar_point(59), tab.get_bar_point(30))
    tab.expect_heading("Frames 30 to 59")
    tab.expect_text("#frame-detail", "1 hitch510 ms")
    tab.expect_text("#frame-detail .metrics", "FPS58.8")
    tab.press_keys("3")
    wait_until(lambda: len(tab.get_rows("zones")) == 4)
    assert tab.get_rows("zones") == [
        ["updatemade.py:7", "30", "150 ms", "90.0 ms", "4.0 ms", "34.0 ms"],
        ["drawmade.py:7", "30", "75.0 ms", "75.0 ms", "2.0 ms", "3.0 ms"],
        ["collidemade.py:7", "30", "30.0 ms", "30.0 ms", "1.0 ms", "1.0 ms"],
        ["loadmade.py:7", "1", "30.0 ms", "30.0 ms", "30.0 ms", "30.0 ms"],
    ]
    tab("#zoom-range").click()
    tab.page.mouse.click(*tab.get_bar_point(45, 30, first=30))
    tab.expect_heading("Frame 45")
    tab.press_keys("Shift+ArrowRight", "Shift+ArrowRight")
    tab.expect_heading("Frames 45 to 47")
    tab.press_keys("Escape")
    tab.expect_heading("Frame 45")


def test_the_chart_zooms_and_pans(tab):
    def get_chart_extent():
        return [int(edge) for edge in (tab.get_url_param("chart") or "0-200").split("-")]

    tab.page.mouse.move(*tab.get_bar_point(100))
    tab.page.mouse.wheel(0, -250)
    wait_until(lambda: get_chart_extent() == [50, 150])
    tab.page.mouse.wheel(5000, 0)
    wait_until(lambda: get_chart_extent() == [100, 200])
    tab.press_keys("+")
    wait_until(lambda: get_chart_extent() == [110, 160])
    tab("#show-all").click()
    wait_until(lambda: get_chart_extent() == [0, 200])


def test_the_zone_table_sorts_and_charts_a_zone_across_frames(tab):
    def get_names():
        return [row[0].removesuffix("made.py:7") for row in tab.get_rows("zones")]

    tab("[data-tab=zones]").click()
    wait_until(lambda: get_names() == ["update", "draw", "collide", "load"])
    tab("#zones th button").get_by_text("p99").click()
    assert get_names()[0] == "load"
    tab("#zones th button").get_by_text("p99").click()
    assert get_names()[0] == "collide"
    tab("#zones th button").get_by_text("Zone").click()
    assert get_names() == ["collide", "draw", "load", "update"]

    tab("#zones tbody tr").nth(2).click()
    tab.expect_text("#zone-metrics", "in 3 frames · median 50.0 ms, most 90.0 ms")
    x, y = tab.get_bar_point(170)[0], tab("#zone-chart").bounding_box()["y"] + 20
    tab.wait_for_tooltip((x, y), "load: 50.0 ms")
    tab("#clear-zone").click()
    expect(tab("#zone-strip")).to_be_hidden()

    tab("#scope").select_option("startup")
    wait_until(lambda: get_names() == ["boot"])
    tab("#scope").select_option("frame")
    tab("#thread").select_option(label="worker")
    wait_until(
        lambda: [row[:3] for row in tab.get_rows("zones")] == [["streammade.py:7", "1", "12.0 ms"]]
    )


def test_call_tree_flame_graph_and_histogram(tab):
    tab.press_keys("2")
    tab.expect_text("#tree", "load")
    assert tab.get_rows("tree")[1] == [
        "load, boss.pngmade.py:7",
        "1",
        "90.0 ms",
        "90.0 ms",
        "0.00 ms",
        "+90.0 ms",
    ]

    tab.press_keys("4")
    graph, load = (tab(".flame"), tab(".flame [aria-label=load]"))
    # The self times are 800 ms for update, 170 ms for load and 500 ms for draw.
    assert load.bounding_box()["width"] / graph.bounding_box()["width"] == pytest.approx(
        170 / 1470, abs=0.002
    )
    load.hover()
    tab.expect_text("#tooltip", "170 ms (12%)")
    load.click()
    assert load.bounding_box()["width"] == graph.bounding_box()["width"]
    expect(tab(".flame button")).to_have_count(2)

    tab.press_keys("5")
    box = tab("#histogram-chart").bounding_box()
    fraction = wait_until(lambda: tab.find_color_columns("histogram-chart", "hitch"))[1]
    point = box["x"] + fraction * box["width"], box["y"] + box["height"] - 30
    assert "1 frame\n" in tab.wait_for_tooltip(point, "46 to 47 ms")
    tab.page.mouse.click(*point)
    tab.expect_heading("Frame 40")


def test_the_timeline_hovers_zooms_and_pans(tab):
    assert "boss.png" in tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(1)), "90.0 ms")
    tab.wait_for_tooltip(tab.get_timeline_point(0.5, 28), "Frame 120: 106 ms, a hitch")
    start, end = tab.get_view_ms()
    tab.wait_for_tooltip(tab.get_timeline_point((2003 - start) / (end - start), 46), "level 120")
    # The GPU comes first, although its thread id is the highest.
    assert "GPU" in tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(0) - 40), "pass")

    tab.page.mouse.move(*tab.get_timeline_point(0.5, get_lane_y(0)))
    zoomed = tab.get_view_after(lambda: tab.page.mouse.wheel(0, -250))
    assert zoomed[1] - zoomed[0] == pytest.approx((end - start) / 2)
    assert sum(zoomed) == pytest.approx(start + end, abs=0.2)
    panned = tab.get_view_after(
        lambda: tab.drag_mouse(tab.get_timeline_point(0.75, 90), tab.get_timeline_point(0.25, 90))
    )
    assert panned[0] == pytest.approx(sum(zoomed) / 2, abs=0.2)
    assert tab.get_view_after(lambda: tab.press_keys("a"))[0] < panned[0]
    assert tab.get_view_after(lambda: tab.press_keys("f")) == [start, end]
    zoomed_in = tab.get_view_after(lambda: tab.press_keys("w"))
    assert start < zoomed_in[0] < zoomed_in[1] < end
    assert tab.get_view_after(tab("#fit").click) == [start, end]

    tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(1)), "load")
    zone = tab.get_view_after(
        lambda: tab.page.mouse.dblclick(*tab.get_timeline_point(0.5, get_lane_y(1)))
    )
    assert zone == pytest.approx([2003 - 2.7, 2093 + 2.7])
    tab.page.mouse.click(*tab.get_timeline_point(0.5, get_lane_y(0)))
    tab.expect_text("#zone-name", "update")


def test_threads_collapse_and_counters_share_the_axis(tab):
    tab("#splitter").press("ArrowDown")
    tab.drag_mouse(
        tab.get_timeline_point(0.5, tab("#timeline").bounding_box()["height"] + 5), (800, 700)
    )
    tab.wait_for_tooltip(tab.get_timeline_point(0.5, 56 + 58 + 40 + 40 + 25), "enemies: 120")
    tab.page.mouse.click(*tab.get_timeline_point(0.05, 105))
    tab.wait_for_tooltip(tab.get_timeline_point(0.08, get_lane_y(0) + 22), "stream")


def test_search_goes_from_call_to_call(tab):
    tab.press_keys("/")
    tab.page.keyboard.type("LOA")
    tab.expect_text("#matches", "1 zone")
    for key, frame, duration_ms in [
        ("Enter", 120, 90),
        ("Enter", 170, 50),
        ("Enter", 40, 30),
        ("Shift+Enter", 170, 50),
    ]:
        tab.press_keys(key)
        tab.expect_text("#matches", f"{duration_ms}.0 ms")
        tab.expect_heading(f"Frame {frame}")
    tab.page.keyboard.type("x")
    tab.expect_text("#matches", "No match")
    tab.press_keys("Escape")
    expect(tab("#search")).to_have_value("")


def test_the_series_can_be_switched(tab):
    tab("#series").select_option(label="fixed")
    tab.expect_text("#metrics", "FPS100.0")
    tab.expect_text("#summary", "No hitches")
    wait_until(lambda: tab.get_url_param("series") == "1")
    tab("#series").select_option(label="frames")
    tab.expect_heading(f"Frame {WORST_FRAME}")


def test_the_url_stores_the_selection(tab, scene_url):
    tab.drag_mouse(tab.get_bar_point(30), tab.get_bar_point(59))
    tab.press_keys("3", "+", "w")
    tab("#zones tbody tr").first.click()
    wait_until(lambda: tab.get_url_param("zone"))
    url = tab.page.evaluate("location.href")
    tab.page.reload()
    tab.expect_heading("Frames 30 to 59")
    tab.expect_text("#zone-name", "update")
    tab.expect_text("#zones", "150 ms")
    tab.page.wait_for_timeout(300)
    assert tab.page.evaluate("location.href") == url

    tab.page.goto(f"{scene_url}#frame=7")
    tab.expect_heading("Frame 7")
    tab.page.goto(f"{scene_url}#frame=999&range=x&series=9&zone=999-1&tab=no&view=9-1&chart=5-5")
    tab.expect_heading("Frame 199")


def test_themes_help_and_high_density_screens(create_tab, scene_url):
    tab = create_tab(color_scheme="dark", device_scale_factor=2).open_url(scene_url)
    expect(tab("body")).to_have_css("background-color", "rgb(13, 15, 19)")
    assert tab("#chart").evaluate("canvas => canvas.width / canvas.clientWidth") == 2
    tab("#theme").click()
    expect(tab("body")).to_have_css("background-color", "rgb(238, 240, 244)")
    wait_until(lambda: tab.find_color_columns("chart", "work"))
    tab.press_keys("?")
    expect(tab("#help")).to_be_visible()
    tab.press_keys("Escape")
    expect(tab("#help")).to_be_hidden()
