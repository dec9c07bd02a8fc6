"""The `framemeter` fixture, in a separate pytest run."""

import re
from xml.etree import ElementTree

import pytest
from support import ROOT, Project

import framemeter as fm

TESTS = """
    import os, time, pytest, framemeter as fm

    def load():
        time.sleep(0.4)  # slow

    def play(slow=False):
        for frame in range(21):
            fm.count("bullets", 3)
            if slow and frame == 10:
                load()
            fm.frame()

    def test_passes(framemeter):
        for _ in range(2):
            with framemeter.record(min_frames=20, max_counter={"bullets": 3}) as block:
                play()
            assert len(fm.load(block.path).main_series) == 20

    @pytest.mark.parametrize("name", ["../a b", "..:a*b"])
    def test_slow(framemeter, name):
        with framemeter.record(max_frame=300, labels={"level": 3}):
            play(slow=True)

    def test_config(framemeter):
        with framemeter.record():
            play()

    def test_zone_of_an_earlier_test(framemeter):
        with framemeter.record(max_zone={"load": 1}):
            play()

    def test_raises(framemeter):
        with framemeter.record(max_hitches=0):
            1 / 0

    def test_skips(framemeter):
        with framemeter.record(max_hitches=0):
            pytest.skip("no screen")

    def test_no_frames(framemeter):
        with framemeter.record(max_hitches=0):
            framemeter.frame()

    def test_no_with(framemeter):
        framemeter.record(max_hitches=0)

    def test_typo(framemeter):
        with framemeter.record(max_hiches=0):
            play()

    def test_nested(framemeter):
        with fm.record(os.devnull), framemeter.record(min_frames=1):
            play()
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("suite"))


@pytest.fixture(scope="module")
def failure_texts(project):
    """The output of each test that did not pass, by name."""
    project.write(TESTS, "test_game.py")
    project.write("[tool.pytest]\n[tool.framemeter]\nmin-frames = 99", "pyproject.toml")
    arguments = ("-m", "pytest", "-W", "error", "--junitxml=out.xml")
    project.python(*arguments, env={"FRAMEMETER_LEVEL": "off"}, status=1)
    cases = ElementTree.parse(project.directory / "out.xml").iter("testcase")
    return {case.get("name"): f"{case[0].tag}: {case[0].text}" for case in cases if len(case)}


def test_a_passing_block_keeps_no_capture(project, failure_texts):
    assert "test_passes" not in failure_texts
    assert failure_texts["test_skips"].startswith("skipped")
    kept = " ".join(path.name for path in project.directory.rglob("*.fmeter"))
    assert "passes" not in kept and "skips" not in kept


def test_a_failure_names_its_cause_and_keeps_its_capture(project, failure_texts):
    paths = set()
    for text in (failure_texts["test_slow[../a b]"], failure_texts["test_slow[..:a*b]"]):
        assert f"time.sleep  test_game.py:{project.find_line('# slow', 'test_game.py')}" in text
        [path] = re.findall("The capture is kept: (.*)", text)
        assert fm.load(path).info.labels == {"level": "3"}
        paths.add(path)
    assert len(paths) == 2
    assert paths <= set(map(str, (project.directory / "framemeter-captures").iterdir()))


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("config", "frames: 20, under the limit of 99"),
        ("zone_of_an_earlier_test", "no zone 'load' ran in any frame"),
        ("raises", "ZeroDivisionError: division by zero\nE           The capture is kept"),
        ("no_frames", "the capture has no frames"),
        ("no_with", "checked nothing"),
        ("typo", "Did you mean 'max_hitches'"),
        ("nested", "already running"),
    ],
)
def test_misuse_and_errors_fail_the_test(failure_texts, test, message):
    assert message in failure_texts[f"test_{test}"]


def test_the_example_in_the_docs_and_a_custom_directory(tmp_path):
    project = Project(tmp_path)
    [example] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/check.md").read_text("utf-8"), re.S
    )
    project.write(example, "test_game.py")
    project.write(
        """
        import time, framemeter as fm

        class World:
            frame = 0

            def __init__(self, seed): ...

            @fm.zone("Physics.Step")
            def step(self):
                self.frame += 1
                time.sleep(0.3 if self.frame == 50 else 0)
        """
    )
    result = project.python("-m", "pytest", "--framemeter-dir=kept", status=1)
    assert "FAIL  hitches" in result.stdout
    assert len(list(tmp_path.glob("kept/*.fmeter"))) == 1


def test_importing_the_plugin_imports_no_other_module(project):
    script = """
import sys, pytest, framemeter
before = set(sys.modules)
import framemeter.pytest_plugin
print(*set(sys.modules) - before, "numpy" in sys.modules)
"""
    assert project.python("-c", script).stdout.split() == ["framemeter.pytest_plugin", "False"]
