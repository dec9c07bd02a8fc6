import pytest
from capture_builder import build_game_with_hitches

UNSAFE_NAME = '=1+1 "quoted"\n\x1b[2J[bold]😀 \udc80'


def test_headless_demo_reports_its_deliberate_defects(project):
    no_display = {"SDL_VIDEODRIVER": "dummy"}
    result = project.framemeter("demo", "-o", project.capture, "--frames", 300, env=no_display)
    assert "plays headless" in result.stderr
    causes = [cause for hitch in project.report()["hitches"] for cause in hitch["causes"]]
    names = {name for cause in causes for name in (cause["name"], *cause["path"])}
    assert names >= {"pygame.image.load", "garbage collection", "FlowField.recompute"}


def test_demo_opens_a_window_if_there_is_a_display(project, display):
    result = project.framemeter("demo", "--frames", 5, env=display)
    assert "headless" not in result.stderr
    assert "5 frames" in result.stderr


def test_doctor_names_the_recorder_the_clock_and_the_engines(project):
    lines = dict(line.split(None, 1) for line in project.framemeter("doctor").stdout.splitlines())
    assert "compiled" in lines["Recorder"]
    assert lines["Self-test"] == "passed"
    assert lines["Clock"].endswith("MHz")
    assert "pygame-ce" in lines["Engines"]


def test_doctor_lists_features_that_fail_the_self_test(project):
    project.write("""
        from framemeter.instrumentation.cpython_compat import stacks
        stacks.IS_SUPPORTED = False
        import framemeter.__main__
    """)
    assert "disabled: stack sampling\n" in project.python("game.py", "doctor").stdout


def test_commands_that_only_read_captures_load_no_recorder_module(project):
    build_game_with_hitches(100, {50: {"load": 60}}).save(project.capture)
    project.write("""
        import sys
        from framemeter.cli.main import main
        for arguments in (
            "report out.fmeter",
            "report out.fmeter --json --frame 50",
            "check out.fmeter --max-p50 100",
            "compare out.fmeter out.fmeter --html page.html",
            "export out.fmeter --format chrome -o trace.json",
            "export out.fmeter --format parquet -o tables",
            "fleet tables",
            "view --help",
        ):
            sys.argv[1:] = arguments.split()
            try:
                main()
            except SystemExit as exit:
                assert not exit.code, arguments
        import framemeter.viewer.server
        print([name for name in sys.modules if name.startswith("framemeter.recorder")])
    """)
    assert project.python("game.py").stdout.splitlines()[-1] == "[]"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_report_escapes_unsafe_names(project, encoding):
    project.write(f"""
        import time
        import framemeter as fm
        name = {UNSAFE_NAME!a}
        with fm.record("out.fmeter"):
            for frame in range(9):
                with fm.zone(name):
                    fm.count(name); fm.info(name); time.sleep(0.2 * (frame == 4))
                fm.frame(); fm.frame(name)
    """)
    project.python("game.py")
    assert project.report("--frame", 3)["hitches"][0]["causes"][0]["name"] == UNSAFE_NAME
    for options in ((), ("--frame", 3)):
        result = project.framemeter(
            "report", project.capture, *options, env={"PYTHONIOENCODING": encoding}
        )
        assert r'=1+1 "quoted"\n\x1b[2J[bold]' in result.stdout
        assert "\x1b" not in result.stdout


def test_frame_json_marks_muted_zones(project):
    project.write("""
        import framemeter as fm
        def short_function(): pass
        fm.frame()
        for _ in range(5000): short_function()
        fm.frame()
    """)
    project.run()
    tree = {row["name"]: row for row in project.report("--frame", 0)["frame"]["tree"]}
    assert tree["short_function"]["muted"] is True
    assert tree["short_function"]["typical_ms"] is None
