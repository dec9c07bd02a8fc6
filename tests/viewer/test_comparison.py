"""Tests the comparison page, both served and standalone."""

import pytest
from comparison.runs import Run
from viewer.scene import run_viewer

NAME = "<img src=x>"
# Counts the pixels of the work color in a vertical strip of a chart.
COUNT_WORK_PIXELS = """async id => {
  await new Promise(requestAnimationFrame);
  const canvas = document.getElementById(id), { width, height } = canvas;
  const copy = new OffscreenCanvas(width, height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(Math.round(width / 2), 0, 20, height);
  return data.filter((red, i) => i % 4 == 0 && red == 0x3b && data[i + 2] == 0xd6).length;
}"""


@pytest.fixture
def after(project):
    Run({NAME: 0.1}).save(project.capture)
    (project.directory / "after").mkdir()
    for seed in (1, 2):
        Run({NAME: 5.2}, seed, 200 + seed).save(project.directory / "after" / f"{seed}.fmeter")
    return "after"


def check_page(tab):
    tab.expect_text("#comparison", "Zones")
    tab.expect_text("#verdict", "Regression.")
    tab.expect_text("#reason", f"mostly in {NAME}.")
    first = tab.get_rows("changes")[0]
    assert first[0].startswith(NAME) and first[1:3] + first[4:] == ["0.10 ms", "5.2 ms", "worse"]
    before, after = (
        tab.page.evaluate(COUNT_WORK_PIXELS, f"{side}-chart") for side in ("before", "after")
    )
    assert after / before == pytest.approx(2, rel=0.1)
    tab("#after-run").select_option("1")
    tab.expect_text("#after-metrics", "202")


def test_the_served_page_links_to_each_capture(project, create_tab, after):
    with run_viewer(project, after) as url:
        tab = create_tab()
        tab.page.goto(url)
        check_page(tab)
        with tab.page.expect_popup() as popup:
            tab("#after-chart").click()
        capture_tab = type(tab)(popup.value)
        capture_tab.expect_text("#file", "2.fmeter")
        capture_tab.expect_text("#frame-detail", NAME)
        assert 80 < int(capture_tab("#frame-detail h2").inner_text().removeprefix("Frame ")) < 110
        capture_tab.page.close()


def test_the_standalone_page_has_no_links(project, create_tab, after):
    project.framemeter("compare", project.capture, after, "--html", "page.html")
    tab = create_tab()
    tab.page.goto((project.directory / "page.html").as_uri())
    check_page(tab)
    assert not tab("#after-open").is_visible()
