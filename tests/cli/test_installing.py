import os
import shutil
import subprocess
import sys

import pytest
from integration.test_threads import COLLECTING_GAME
from support import ROOT, require_program, skip_missing_dependency


def install_package(directory, source, python=sys.executable, **environment):
    """Installs `source` in a new virtual environment. Returns its `framemeter` command."""
    uv = (sys.executable, "-m", "uv", "--quiet")
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith("FRAMEMETER")
    } | environment
    subprocess.run([*uv, "venv", "--python", python, directory], check=True)
    subprocess.run(
        [*uv, "pip", "install", "--python", directory, source], env=variables, check=True
    )
    return shutil.which("framemeter", path=directory / ("Scripts" if os.name == "nt" else "bin"))


def assert_commands_work(project, command, recorder_build):
    project.write("import framemeter as fm\nfor _ in range(4): fm.frame()")
    options = project.get_process_options({"PYTHONPATH": ""}) | {
        "capture_output": True,
        "check": True,
    }
    assert f"Recorder    {recorder_build}" in subprocess.run([command, "doctor"], **options).stdout
    assert "3 frames" in subprocess.run([command, "run", "game.py"], **options).stderr
    subprocess.run(
        [command, "export", "game.fmeter", "--format", "html", "-o", "x.html"], **options
    )


def test_installs_from_a_git_url_without_a_compiler(project, tmp_path):
    require_program("git")
    url = f"framemeter @ git+{ROOT.as_uri()}"
    command = install_package(tmp_path / "env", url, CC="no-such-compiler", UV_NO_CACHE="1")
    assert_commands_work(project, command, "compiled" if sys.platform == "win32" else "uncompiled")


def test_installs_from_a_wheel(project, tmp_path):
    require_program("gcc")
    # The wheel is built from the source archive, so that is checked too.
    build = [sys.executable, "-m", "uv", "--quiet", "build", "--out-dir", tmp_path / "dist", ROOT]
    subprocess.run([*build, "--python", sys.executable], check=True)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    assert_commands_work(project, install_package(tmp_path / "env", wheel), "compiled")


THREADED_PROGRAM = """
    import sys, threading
    import framemeter as fm

    def leaf(): pass
    def work():
        for _ in range(20_000):
            with fm.zone("step"):
                leaf()
                fm.count("steps", running=True)

    for options in ({"auto": True}, {"all_calls": True}):
        with fm.record("out.fmeter", **options):
            threads = [threading.Thread(target=work) for _ in range(8)]
            for thread in threads: thread.start()
            while any(thread.is_alive() for thread in threads):
                fm.frame(); threads[-1].join(0.04)
            fm.frame(); fm.frame()
    print(sys._is_gil_enabled(), fm.snapshot().counters)
"""


@pytest.mark.timeout(400)
def test_free_threaded_python_keeps_the_gil_disabled_and_counts_exact(project, tmp_path):
    python = shutil.which("python3.14t") or skip_missing_dependency("python3.14t")
    command = install_package(tmp_path / "env", ROOT, python, FRAMEMETER_REQUIRE_COMPILED="1")
    project.write(THREADED_PROGRAM)
    interpreter = shutil.which("python", path=os.path.dirname(command))
    result = subprocess.run(
        [interpreter, "game.py"],
        capture_output=True,
        **project.get_process_options({"PYTHONPATH": ""}),
    )
    assert (result.stdout, result.stderr) == ("False {'steps': 160000.0}\n", "")
    calls = {zone["name"]: zone["calls"] for zone in project.report()["zones"]}
    assert (calls["step"], calls["leaf"]) == (160_000, 160_000)
    project.write(COLLECTING_GAME)
    result = subprocess.run(
        [interpreter, "game.py"],
        capture_output=True,
        **project.get_process_options({"PYTHONPATH": ""}),
    )
    assert (result.stdout.split()[:2], result.stderr) == (["0", "True"], "")
