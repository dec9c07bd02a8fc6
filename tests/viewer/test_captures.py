"""Tests the page on real, partial and very long captures, and on odd names."""

import pytest
from capture_builder import ODD_NAMES, CaptureBuilder, FrameSpec, make_zone
from playwright.sync_api import expect
from support import wait_until
from viewer.scene import MS, build_scene, get_lane_y

GAME = """
    import gc, time
    import framemeter as fm

    def load_level():
        time.sleep(0.7)  # planted

    def tiny():
        pass

    for number in range(60):
        for _ in range(300):
            tiny()
        if number == 30:
            gc.collect()
            load_level()
        fm.frame()
"""


def test_a_real_run_matches_the_report(project, start_viewer, create_tab):
    project.write(GAME)
    project.run()
    worst = project.report()["hitches"][0]
    url = start_viewer()
    tab = create_tab().open_url(url)
    tab.expect_heading(f"Frame {worst['frame']}")
    tab.expect_text(".cause summary", f"+{worst['causes'][0]['extra_ms']:,.0f} mstime.sleep")
    tab.expect_text(".cause .location", f"game.py:{project.find_line('planted')} in load_level")
    tab.expect_text(".source .current-line", "time.sleep(0.7)  # planted")
    assert "has changed" not in tab("#frame-detail").inner_text()
    tab.press_keys("/")
    tab.page.keyboard.type("generation 2")
    tab.press_keys("Enter")
    tab.expect_text("#matches", "s")
    tab.wait_for_tooltip(tab.get_timeline_point(0.5, 46), "garbage collection, generation 2")
    tab.press_keys("Escape", "3")
    tab.expect_text("#zones", "Muted as tiny and hot")

    project.write(GAME + "# edited")
    tab.page.reload()
    tab.expect_text("#frame-detail", "The file has changed since this recording")
    (project.directory / "game.py").unlink()
    tab.page.reload()
    tab.expect_text("#frame-detail", "Its source was not found.")


def test_no_zoom_level_hides_a_spike(project, start_viewer, create_tab):
    boundaries = [
        number * 16 * MS + (30 * MS if number > 12_345 else 0) for number in range(40_001)
    ]
    CaptureBuilder({}, boundaries={"frames": boundaries}).save(project.capture)
    url = start_viewer()
    tab = create_tab().open_url(f"{url}#frame=0")
    x = tab.get_bar_point(12_345, 40_000)[0]
    fractions = wait_until(lambda: tab.find_color_columns("chart", "hitch"))
    box = tab("#chart").bounding_box()
    assert [box["x"] + fraction * box["width"] for fraction in fractions] == pytest.approx(
        [x] * len(fractions), abs=6
    )
    tab.page.mouse.click(x + 3, tab.get_bar_point(0)[1])
    tab.expect_heading("Frame 12345")
    tab.expect_text("#frame-detail", "No zones were recorded for 46.0 ms of this frame.")


def test_gaps_and_muted_zones_are_marked(project, start_viewer, create_tab):
    levels = ((3000 * MS, "stats"), (3200 * MS, "full"))
    builder = build_scene(dropped_chunks=(3,), muted=("collide",), levels=levels)
    [gap] = builder.save(project.capture).list_gaps(1)
    with project.capture.open("ab") as file:
        file.write(b"cut")
    url = start_viewer()
    tab = create_tab().open_url(f"{url}#tab=zones&view={gap.start_ns - MS}-{gap.end_ns + MS}")
    tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(0)), "No zones: dropped")
    tab.expect_text(
        "#zones", f"Zones are missing for {(gap.end_ns - gap.start_ns) / MS + 200:.0f} ms"
    )
    collide = tab("#zones tr:has-text('collide')")
    expect(collide).to_contain_text("muted: partial")
    expect(collide.locator("td").nth(1)).to_contain_text("+")
    tab("#zones tr:has-text('draw')").click()
    tab.expect_text("#zone-metrics", "unknown in")
    tab.page.goto(f"{url}#view={3050 * MS}-{3150 * MS}")
    tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(0)), "No zones: level stats")


def test_a_partial_capture_without_frames_is_usable(project, start_viewer, create_tab):
    project.write("""
        import os, time
        def think():
            time.sleep(0.05)
        think()
        os._exit(0)
    """)
    project.run()
    url = start_viewer()
    tab = create_tab().open_url(url)
    tab.expect_text("#frame-detail", "framemeter.frame()")
    tab.expect_text("#warnings", "Partial capture")
    expect(tab("#frames")).to_be_hidden()
    tab.press_keys("ArrowRight", "Shift+ArrowLeft", "n", "x", "+", "w", "f", "2", "5", "4", "3")
    tab.expect_text("#zones", "think")


@pytest.mark.parametrize("is_exported", [False, True])
def test_names_are_not_interpreted_as_html(project, start_viewer, create_tab, is_exported):
    name = "<img src=x onerror=alert(1)></script>" + " ".join(ODD_NAMES)
    builder = build_scene(load_name=name)
    builder.threads[name] = make_zone("__proto__", MS, 2 * MS)
    builder.counters = {name: builder.counters["enemies"], "__proto__": [float("nan")] * 200}
    builder.boundaries[name] = builder.boundaries.pop("fixed")
    builder.save(project.capture)

    def check_page(url):
        tab = create_tab().open_url(url)
        for key, panel in enumerate(("summary", "tree", "zones", "flame"), 1):
            tab.press_keys(str(key))
            tab.expect_text(f"#{panel}", "<img src=x onerror=alert(1)></script>")
        tab.expect_text("#frame-detail .label", "lone \\ud800")
        tab.expect_text("#frame-detail table", "__proto__unknown")
        tab.wait_for_tooltip(tab.get_timeline_point(0.5, get_lane_y(1)), "🚀 é")
        assert tab("img").count() == 0
        tab("#series").select_option("1")
        tab.expect_text("#metrics", "FPS100.0")

    if is_exported:
        project.framemeter("export", project.capture, "--format=html", "-o", "page.html")
        check_page((project.directory / "page.html").as_uri())
    else:
        check_page(start_viewer())


def test_work_excludes_wait_and_overhead(project, start_viewer, create_tab):
    frame = FrameSpec(wait_ns=5 * MS, present_ns=MS, overhead_ns=2 * MS)
    build_scene(get_frame=lambda _: frame).save(project.capture)
    tab = create_tab().open_url(f"{start_viewer()}#frame=10")
    tab.expect_text("#frame-detail .compare", "This frame9.0 ms workTypical9.0 ms work")
    tab.expect_text("#metrics", "Typical work9.0 ms")
    tab.wait_for_tooltip(tab.get_bar_point(10), "Work 9.0 ms (present 1.0 ms), wait 5.0 ms")
