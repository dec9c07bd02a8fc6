from contextlib import ExitStack

import pytest
from support import Project
from viewer.scene import Tab, build_scene, run_viewer


@pytest.fixture
def start_viewer(project):
    """A function that starts `framemeter view` on the project's capture and returns its URL."""
    with ExitStack() as servers:
        yield lambda: servers.enter_context(run_viewer(project))


@pytest.fixture
def create_tab(browser, start_viewer):
    """A function that opens a tab. Any console message or external request fails the test.

    This depends on `start_viewer` so that tabs close first, without logging a failed request.
    """
    tabs, requested_urls = [], []

    def create_tab(**options):
        page = browser.new_page(viewport={"width": 1280, "height": 720}, **options)
        page.on("request", lambda request: requested_urls.append(request.url))
        tabs.append(Tab(page))
        return tabs[-1]

    yield create_tab
    for tab in tabs:
        tab.page.context.close()
    assert [tab.console_messages for tab in tabs] == [[] for _ in tabs]
    assert all(url.startswith(("http://127.0.0.1:", "file:", "data:")) for url in requested_urls)


@pytest.fixture(scope="session")
def scene_url(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("scene"))
    source = "".join(f"line_{number} = {number}\n" for number in range(1, 21))
    build_scene(sources={"made.py": source}).save(project.capture)
    project.write(source, "made.py")
    with run_viewer(project) as url:
        yield url


@pytest.fixture
def tab(create_tab, scene_url):
    tab = create_tab().open_url(scene_url)
    tab.expect_text("#frame-detail", "Why it was slow")
    return tab
