"""A command replaces only an empty file or its own earlier output."""

import os
import stat
import subprocess
import sys

import pytest
from capture_builder import build_game_with_hitches
from PIL import Image
from support import posix

from framemeter.exporters import FILE_FORMATS


@pytest.fixture(autouse=True)
def capture(project):
    build_game_with_hitches(100, {50: {"load": 60}}).save(project.capture)


@pytest.mark.parametrize("format_name", FILE_FORMATS)
def test_export_replaces_only_an_empty_file_or_the_same_format(project, format_name):
    def run_export(name, output, **options):
        arguments = ("export", project.capture, "--format", name, "-o", output)
        return project.framemeter(*arguments, **options)

    project.write("", "earlier")
    run_export(format_name, "earlier"), run_export(format_name, "earlier")
    run_export("csv" if format_name == "chrome" else "chrome", "other")
    for path in (project.write("print('mine')"), project.directory / "other", project.capture):
        before = path.read_bytes()
        assert (
            f"is not an earlier {format_name} export"
            in run_export(format_name, path, status=2).stderr
        )
        assert path.read_bytes() == before


def test_comparison_page_replaces_only_an_earlier_page(project):
    page = project.write("<!doctype html><title>My game, with framemeter</title>", "index.html")
    compare = ("compare", project.capture, project.capture, "--html")
    project.framemeter(*compare, page, status=2)
    assert "My game" in page.read_text()
    project.framemeter(*compare, "new.html"), project.framemeter(*compare, "new.html")


@posix
def test_atlas_replaces_only_an_atlas_and_keeps_its_mode(project):
    package = project.write('{"name": "my-game"}', "package.json")
    (project.directory / "art").mkdir()
    Image.new("RGBA", (4, 4), "red").save(project.directory / "art/ship.png")
    assert "package.json" in project.framemeter("atlas", "art", "-o", package, status=2).stderr
    assert package.read_text() == '{"name": "my-game"}'
    assert not (project.directory / "package.png").exists()
    project.framemeter("atlas", "art", "-o", "atlas.json")
    (image := project.directory / "atlas.png").chmod(0o600)
    project.framemeter("atlas", "art", "-o", "atlas.json")
    assert stat.S_IMODE(image.stat().st_mode) == 0o600


def test_metering_keeps_a_file_that_is_not_a_meter_log(project):
    notes = project.write("my notes", "MeterLog.txt")
    project.write("import framemeter as fm; fm.meter('on'); fm.frame(); fm.meter('off')")
    assert "MeterLog.txt: it exists and is not a meter log" in project.python("game.py").stderr
    assert notes.read_text() == "my notes" and not list(project.directory.glob(".*"))


@posix
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGINT"])
def test_signal_during_creation_leaves_no_temporary_file(project, signal_name):
    script = f"""
import signal
from framemeter.cli.main import main
from framemeter.files import locking
signal.signal(signal.SIGINT, signal.default_int_handler)
locking.is_at_path = lambda *_: signal.raise_signal(signal.{signal_name})
main()
"""
    arguments = "export", project.capture, "--format=csv", "-o", "all.csv"
    project.python("-c", script, *arguments, status=143 if signal_name == "SIGTERM" else 1)
    assert os.listdir(project.directory) == ["out.fmeter"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    "arguments",
    [
        "check out.fmeter --max-p99 1",
        "check out.fmeter --max-p99 100 --json",
        "report out.fmeter",
        "report out.fmeter --json",
        "compare out.fmeter out.fmeter",
        "export out.fmeter --format csv -o -",
        "fleet .",
        "doctor",
        "--help",
    ],
)
def test_full_standard_output_gives_one_line_and_status_2(project, arguments):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "framemeter", *arguments.split()]
        result = subprocess.run(
            command, stdout=full, stderr=subprocess.PIPE, **project.get_process_options()
        )
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1 and "No space left on device" in result.stderr
