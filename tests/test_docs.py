import re
import shlex
import shutil

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def get_code_blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/capture-format.md"])
def test_the_example_runs_and_its_capture_has_frames(project, page):
    [example] = get_code_blocks(page, "python")
    project.write(example)
    project.python("game.py")
    [project.capture] = project.directory.glob("*.fmeter")
    assert project.report()["frames"]["count"] >= 60


def test_the_notebook_example_finds_the_worst_frames_zone(project):
    shutil.copy(ROOT / "tests/reader/format1/basic.fmeter", project.directory / "game.fmeter")
    project.write(*get_code_blocks("docs/export.md", "python"))
    table = project.python("game.py").stdout
    assert table.index("time.sleep") < table.index("Physics")


def test_the_guide_leads_from_the_stutter_to_the_fix(project):
    for program in get_code_blocks("docs/guide.md", "python"):
        project.write(program, program.split()[1])
    for line in "".join(get_code_blocks("docs/guide.md", "sh")).splitlines():
        project.python("-m", *shlex.split(line))

    def get_reported_problems(capture):
        project.capture = capture
        report = project.report()
        causes = {cause["name"] for hitch in report["hitches"] for cause in hitch["causes"]}
        return {"json.dump", "font-in-loop"} & {*causes, *(f["id"] for f in report["findings"])}

    assert get_reported_problems("before.fmeter") == {"json.dump", "font-in-loop"}
    assert get_reported_problems("after.fmeter") == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{file}#{anchor}"
