"""Tests the findings panel and the simulation statistics."""

from playwright.sync_api import expect
from support import wait_until

GAME = """
    import os
    import pygame
    from framemeter.budget import SimStats

    def hud():
        font = pygame.font.Font(None, 24)  # planted
        font.render(f"Score {stats.frame_count}", True, "red")

    pygame.font.init()
    clock, stats = pygame.time.Clock(), SimStats(target_ms=5)
    while not os.path.exists("quit"):
        with stats.physics():
            sum(range(1000))
        hud()
        with stats.sleeping():
            clock.tick(200)
        stats.end_frame()
"""


def check_finding(tab, finding):
    tab.expect_text("#findings h2", "to change")
    entry = tab(".finding:has-text('font-in-loop')")
    expect(entry.locator("summary")).to_be_in_viewport()
    expect(entry.locator("summary")).to_contain_text(f"game.py:{finding['line']} in hud")
    for key in ("message", "evidence", "fix"):
        expect(entry).to_contain_text(finding[key], timeout=30_000)
    if entry.get_attribute("open") is None:
        entry.locator("summary").click()
    expect(entry.locator(".current-line")).to_contain_text("# planted")
    entry.get_by_role("button", name="Show pygame.font.Font").click()


def test_findings_and_simulation_are_shown_live_served_and_exported(
    project, start_viewer, create_tab
):
    project.write(GAME)
    with project.spawn("-m", "framemeter", "run", "-o", project.capture, "game.py") as game:
        try:
            wait_until(lambda: project.capture.exists() and project.capture.stat().st_size)
            tab = create_tab().open_url(start_viewer())
            tab.expect_text("#follow", "Live")
            tab.expect_text("#summary .metrics", "Sim FPS")
            tab.expect_text("#findings", "font-in-loop")
            tab(".finding:has-text('font-in-loop') summary").click()
        finally:
            (project.directory / "quit").touch()
        game.communicate()
    report = project.report()
    [finding] = [entry for entry in report["findings"] if entry["id"] == "font-in-loop"]
    assert finding["line"] == project.find_line("planted")
    overruns = f"Overruns{report['simulation']['overruns']:,}Time"

    expect(tab("#follow")).to_be_hidden(timeout=30_000)
    expect(tab(".finding[open]")).to_contain_text("font-in-loop")
    check_finding(tab, finding)
    tab.expect_text("#zone-name", "pygame.font.Font")
    tab.expect_text("#summary .metrics", overruns)

    project.framemeter(
        "export",
        project.capture,
        "--format=html",
        "--frame=5",
        "--include-source",
        "-o",
        "page.html",
    )
    tab = create_tab().open_url((project.directory / "page.html").as_uri())
    tab.expect_text("#summary .metrics", overruns)
    check_finding(tab, finding)
    tab.expect_text("#zones tbody tr", "pygame.font.Font")


def test_panels_without_data_are_hidden(tab):
    tab.expect_text("#summary", "hitches")
    expect(tab("#findings")).to_be_hidden()
    assert "Simulation" not in tab("#summary").text_content()
