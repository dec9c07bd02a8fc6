"""The public adapter API, through a toy engine that is installed as a plug-in."""

import os
import re
import shutil

import pytest
from support import ROOT

from framemeter.adapter import DrawPhase, EngineAdapter, Loader, Present, Sleep, UpdatePhase
from framemeter.engines import registry
from framemeter.overlay import colors

[DOCUMENTED_ADAPTER] = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/engines.md").read_text("utf-8"), re.DOTALL
)
ENGINE = """
    import functools, time

    __version__ = "1.2"
    key_handlers = []

    def logged(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return function(*arguments)
        return wrapper

    class Window:
        width, height, fps = 640, 480, 50
        pixels = None

        def draw_pixels(self, left, top, width, height, rgb):
            assert len(rgb) == 3 * width * height
            self.pixels = bytes(rgb)

        def show(self):
            pass

    class Clock:
        def tick(self, fps):
            time.sleep(0.002)

    def flip():
        pass

    def wait_for_input():
        time.sleep(0.002)

    def run_idle():
        wait_for_input()

    def update_world():
        pass

    @logged
    def draw_world():
        pass

    @logged
    def load_picture(path):
        time.sleep(0.002)

    def load_sound(mixer, path):
        time.sleep(0.002)
"""
GAME = """
    import sys
    assert "toy_framemeter" not in sys.modules
    import toy, pygame

    window = toy.Window()
    for _ in range(10):
        toy.update_world()
        toy.wait_for_input()
        window.show()
    print("finished")
"""


@pytest.fixture
def install_plugin(project, monkeypatch):
    """Return a function that installs the toy engine with an adapter, and writes a game."""
    monkeypatch.setenv("PYTHONPATH", str(project.directory / "site-packages"), prepend=os.pathsep)

    def install_adapter(adapter=DOCUMENTED_ADAPTER, game=GAME):
        project.write(ENGINE, "site-packages/toy.py")
        project.write(adapter, "site-packages/toy_framemeter.py")
        project.write("Name: toy-fm\nVersion: 1", "site-packages/toy_fm-1.dist-info/METADATA")
        project.write(
            "[framemeter.engines]\ntoy = toy_framemeter",
            "site-packages/toy_fm-1.dist-info/entry_points.txt",
        )
        project.write(game)

    return install_adapter


def format_adapter(calls, options=""):
    return f"from framemeter.adapter import *\nadapter = EngineAdapter('toy', [{calls}], {options})"


def list_printed_warnings(result):
    return [line for line in result.stderr.splitlines() if line.startswith("framemeter: ")]


def test_documented_adapter_finds_frames_budget_waits_and_phases(project, install_plugin):
    install_plugin()
    result = project.run()
    report = project.report()

    assert list_printed_warnings(result) == report["warnings"] == []
    assert (report["engine"], report["frames"]["count"], report["budget_ms"]) == ("toy", 9, 20)
    assert project.load().info.engine_version == "1.2"
    assert report["frames"]["wait_ms"]["p50"] >= 2
    assert [zone["name"] for zone in report["zones"] if zone["kind"] == "phase"] == ["update phase"]


def test_loader_feeds_load_in_loop_and_advice_survives_without_the_plugin(project, install_plugin):
    install_plugin(
        game="""
        import toy

        window = toy.Window()
        for _ in range(80):
            toy.load_picture("hero.png")  # the load
            toy.draw_world()  # has the same decorator
            window.show()
        """
    )
    project.run()
    shutil.rmtree(project.directory / "site-packages")
    report = project.report()

    [finding] = report["findings"]
    assert (finding["id"], finding["line"]) == ("load-in-loop", project.find_line("# the load"))
    assert 'toy.load_picture loads "hero.png"' in finding["message"]
    assert finding["fix"] == "Load it with toy.preload() before the loop."
    loads = [(zone["name"], zone["line"]) for zone in report["zones"] if zone["kind"] == "load"]
    assert [load for load in loads if load[0] != "open"] == [("toy.load_picture", finding["line"])]


def test_loader_options_select_the_parameter_and_disable_the_finding(project, install_plugin):
    loaders = "Loader('toy:load_sound', parameter='path'), Loader('toy:load_picture', finding=None)"
    install_plugin(
        format_adapter(f"Present('toy:flip'), {loaders}"),
        """
        import toy

        for _ in range(80):
            toy.load_sound("mixer", "shot.wav")
            toy.load_picture("hero.png")
            toy.flip()
        """,
    )
    project.run()

    [finding] = project.report()["findings"]
    assert '"shot.wav"' in finding["message"]
    assert "functools.cache" in finding["fix"]


def test_overlay_backend_draws_only_at_its_own_presents(project, install_plugin):
    install_plugin(
        game="""
        import framemeter, pygame, toy

        pygame.display.set_mode((64, 64))
        window = toy.Window()
        framemeter.show_overlay()
        pygame.display.flip()
        assert window.pixels is None
        window.show()
        print(tuple(window.pixels[:3]))
        """
    )
    result = project.python("game.py")

    assert (result.stdout, result.stderr) == (f"{colors.PALETTE[colors.BORDER]}\n", "")


def test_overlay_backend_passes_hotkeys_and_is_erased_and_closed(project, install_plugin):
    install_plugin(
        """
        import toy
        from framemeter.adapter import EngineAdapter, OverlayBackend, Present

        class Backend(OverlayBackend):
            def __init__(self, overlay):
                super().__init__(overlay)
                toy.key_handlers.append(overlay.handle_key)

            def draw(self, window):
                print("draw")

            def erase(self):
                print("erase")

            def close(self):
                print("close")

        adapter = EngineAdapter("toy", [Present("toy:flip")], overlay=f"{__name__}:Backend")
        """,
        """
        import toy

        [handle_key] = toy.key_handlers
        assert not handle_key("o", True)
        for _ in range(2):
            assert handle_key("o", True, ctrl=True, alt=True, shift=True)
            assert handle_key("o", False)
            toy.flip()
        """,
    )
    assert project.run().stdout.split() == ["draw", "erase", "close"]


def test_python_limiter_sets_the_budget_and_groups_presents(project, install_plugin):
    install_plugin(
        format_adapter("Present('toy:flip', grouped=True), Limiter('toy:Clock.tick')"),
        """
        import toy

        for _ in range(10):
            toy.Clock().tick(2)
            toy.flip()
            toy.flip()
        """,
    )
    project.run()
    report = project.report()

    assert (report["frames"]["count"], report["budget_ms"]) == (9, 500)
    assert report["frames"]["wait_ms"]["p50"] >= 2


def test_wait_with_a_caller_is_work_elsewhere(project, install_plugin):
    install_plugin(
        format_adapter("Present('toy:flip'), Wait('toy:wait_for_input', caller='toy:run_idle')"),
        """
        import toy

        toy.flip()
        for function in (toy.run_idle, toy.wait_for_input, toy.run_idle):
            function()
            toy.flip()
        """,
    )
    project.run()

    assert (project.load().main_series.wait_ns > 0).tolist() == [True, False, True]


@pytest.mark.parametrize(
    "adapter",
    [
        format_adapter("Present('toy:Window.show'), Wait('toy:absent')"),
        format_adapter("Present('toy:Window.show'), Wait('toy:__version__')"),
        format_adapter("Present('toy:Window.show'), Loader('toy:load_sound', parameter='absent')"),
        format_adapter("Present('toy:Window.show')", "version='toy:absent'"),
    ],
    ids=["missing target", "not callable", "missing parameter", "missing version"],
)
def test_failing_adapter_installs_nothing_and_the_report_warns(project, install_plugin, adapter):
    install_plugin(adapter)
    result = project.run()
    report = project.report()

    assert result.stdout == "finished\n"
    [printed_warning] = list_printed_warnings(result)
    assert "toy is not understood" in printed_warning
    assert (report["engine"], report["frames"]["count"]) == ("pygame", 0)
    assert sum("toy is not understood" in warning for warning in report["warnings"]) == 1


@pytest.mark.parametrize(
    "call", ["Wait('toy:absent'", "Loader('toy:load_sound', parameter='absent'"]
)
def test_missing_optional_target_is_skipped(project, install_plugin, call):
    install_plugin(format_adapter(f"Present('toy:Window.show'), {call}, optional=True)"))

    assert list_printed_warnings(project.run()) == []
    assert project.report()["frames"]["count"] == 9


def test_unreadable_rate_warns_once_and_keeps_the_frames(project, install_plugin):
    install_plugin(format_adapter("Present('toy:Window.show', get_rate=lambda window: window.x)"))
    [printed_warning] = list_printed_warnings(project.run())
    report = project.report()

    assert "toy is not understood" in printed_warning
    assert report["frames"]["count"] == 9
    assert len(report["warnings"]) == 1


@pytest.mark.parametrize(
    "imports",
    [
        "",
        "import absent",
        "from framemeter.engines.roles import Swap",
        "from framemeter.engines import announce",
    ],
)
def test_module_without_a_usable_adapter_is_named(project, install_plugin, imports):
    install_plugin(f"{imports}\ndef install(module_name):\n    print('installed')")
    result = project.run()

    assert result.stdout == "finished\n"
    [printed_warning] = list_printed_warnings(result)
    assert "toy_framemeter" in printed_warning and "EngineAdapter" in printed_warning


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (
            lambda: Present("toy.show"),
            "target must have the form 'module:name', not 'toy.show'",
        ),
        (lambda: Present(print), "target must have the form"),
        (lambda: Loader("toy:load", finding="gl-leak"), "finding must be .* not 'gl-leak'"),
        (lambda: EngineAdapter("toy", ["toy:show"]), "calls must hold .* not 'toy:show'"),
        (lambda: EngineAdapter("toy", [], advice={"gl-leak": 1}), "advice must map str to str"),
        (lambda: EngineAdapter("toy", [], advice={"gl_leak": ""}), "'gl_leak', which is not"),
        (lambda: EngineAdapter("toy", [], version="1.0"), "version must have the form"),
        (lambda: Present("toy:show", get_rate=60), "get_rate must be a function"),
    ],
)
def test_invalid_declaration_names_the_parameter(declare, message):
    with pytest.raises((TypeError, ValueError), match=message):
        declare()


@pytest.mark.parametrize(("module", "expected_engine"), [("toy", "pygame"), ("toy_window", "toy")])
def test_label_module_must_be_imported_for_the_label(
    project, install_plugin, module, expected_engine
):
    install_plugin(format_adapter("", "label_module='toy_window'"), f"import pygame, toy, {module}")
    project.write("", "site-packages/toy_window.py")
    project.run()

    assert project.report()["engine"] == expected_engine


def test_later_module_that_fails_installs_none_of_its_calls(project, install_plugin):
    calls = "Present('toy:flip'), Wait('toy_input:wait'), Wait('toy_input:absent')"
    install_plugin(
        format_adapter(calls),
        """
        import toy, toy_input

        for _ in range(5):
            toy_input.wait()
            toy.flip()
        """,
    )
    project.write("import time\ndef wait(): time.sleep(0.001)", "site-packages/toy_input.py")
    [printed_warning] = list_printed_warnings(project.run())
    report = project.report()

    assert "toy_input:absent does not exist" in printed_warning
    assert report["frames"]["count"] == 4
    assert "toy_input.wait" not in [
        zone["name"] for zone in report["zones"] if zone["kind"] == "wait"
    ]


def test_error_in_a_backend_beside_the_program_does_not_reach_it(project, install_plugin):
    install_plugin()
    (project.directory / "site-packages/toy_framemeter.py").unlink()
    project.write(DOCUMENTED_ADAPTER.replace("window.width", "window.absent"), "toy_framemeter.py")
    command = project.spawn("-m", "framemeter", "run", "--overlay", "game.py")
    stdout, stderr = command.communicate()

    assert (stdout, command.returncode) == ("finished\n", 0)
    assert stderr.count("absent") == 1


@pytest.mark.parametrize("directory", registry.TRIGGER_MODULES)
def test_built_in_adapter_does_not_require_its_loaders_or_phases(directory):
    part = registry.import_part(directory, "adapter")
    secondary_kinds = (Loader, UpdatePhase, DrawPhase, Sleep)
    calls = part.adapter.calls if part else ()
    assert [c.target for c in calls if isinstance(c, secondary_kinds) and not c.optional] == []
