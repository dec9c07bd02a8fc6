"""By default no output has an account name or source, and no file outside a project is read."""

import base64
import json
import os
import re
import shutil
import sys
import zlib

import pyarrow.parquet as pq
import pytest
from capture_builder import CaptureBuilder
from support import ROOT, Project, posix

import framemeter as fm
from framemeter.exporters import EXPORT_FORMATS
from framemeter.format import constants, records
from framemeter.format.source_hash import MAX_SOURCE_BYTES
from framemeter.reader.model import Site
from framemeter.viewer.encoding import encode_json
from framemeter.viewer.source import SnippetLoader

ACCOUNT = "account7"
GAME = """
    import json, os, pathlib, sys, time, pygame
    import framemeter as fm
    home = os.path.expanduser("~")
    sys.path.append(os.path.join(home, "shared"))
    import helper
    screen = pygame.display.set_mode((64, 64))
    pictures = [os.path.abspath("ship.png"), pathlib.Path(home, "save.png"), sys.argv[1]]
    for path in pictures: pygame.image.save(pygame.Surface((300, 300)), path)
    fm.meter("on", "logs")
    for frame in range(60):
        for path in pictures: pygame.image.load(path)
        fm.info(f"read\\n{home}/settings.ini")
        PASSWORD = "hunter2"
        if frame == 30: time.sleep(0.3)
        if frame == 40: helper.stall()
        json.dumps({})
        pygame.display.flip()
"""


@pytest.fixture(scope="module")
def recorded_project(tmp_path_factory):
    """A project in a home directory, and the environment of that account."""
    base = tmp_path_factory.mktemp("privacy")
    home, drive = base / ACCOUNT, base / "media" / f"{ACCOUNT}-usb"
    drive.mkdir(parents=True)
    project = Project(home / "game")
    project.write(GAME)
    project.write("import time\ndef stall(): time.sleep(0.2)", "../shared/helper.py")
    env = dict.fromkeys(("HOME", "USERPROFILE"), str(home)) | {"USER": ACCOUNT}
    project.capture = home / "out.fmeter"
    project.run("game.py", drive / "mod.png", env=env)
    return project, env


def read_text(path):
    """Return all the text in a capture, an HTML page, a table or a plain file."""
    if path.is_dir():
        return "".join(map(read_text, path.iterdir()))
    if path.suffix == ".parquet":
        return str(pq.read_table(path).to_pylist())
    data = path.read_bytes()
    if data.startswith(constants.MAGIC):
        with open(path, "rb") as file:
            headers = list(records.scan_headers(file, len(records.PREAMBLE)))
            data = b"".join(records.read_body(file, header) for header in headers)
    elif data[:15].lower() == b"<!doctype html>":
        packed = re.search(rb'id="responses">([^<]*)', data)
        data += zlib.decompress(base64.b64decode(packed[1]))
    return data.decode(errors="replace")


def test_a_capture_holds_relative_paths_and_no_account_name(recorded_project):
    project, _ = recorded_project
    assert ACCOUNT not in read_text(project.capture) + read_text(project.directory / "logs")
    capture = project.load()
    files = {site.file for site in capture.sites}
    assert {"game.py", "~/shared/helper.py", "json/__init__.py", "pygame/__init__.py"} <= files
    assert not [file for file in files if os.path.isabs(file)]
    details = set(capture.zones()["detail"].tolist())
    assert {"ship.png", "~/save.png"} <= details
    assert any(str(detail).endswith("/media/<user>-usb/mod.png") for detail in details)
    assert all(text in read_text(project.capture) for text in ('"waste":', "~/settings.ini"))


@pytest.mark.parametrize("format_name", [*EXPORT_FORMATS, "comparison"])
def test_no_export_holds_an_account_name_or_source(recorded_project, tmp_path, format_name):
    project, env = recorded_project
    released = shutil.copy(ROOT / "tests/reader/format1/findings.fmeter", project.directory)
    for capture, account in ((project.capture, ACCOUNT), (released, "player")):
        output = tmp_path / account
        if format_name == "comparison":
            project.framemeter("compare", capture, capture, "--html", output, env=env)
        else:
            project.framemeter("export", capture, "--format", format_name, "-o", output, env=env)
        text = read_text(output)
        assert len(text) > 100 and not re.search(rf"{account}\b|hunter2|frame == 30", text)


def test_source_is_exported_on_request_and_its_files_are_listed(recorded_project, tmp_path):
    project, env = recorded_project
    page = tmp_path / "page.html"
    arguments = ("export", project.capture, "--include-source", "-o", page)
    assert project.framemeter(*arguments, "--format=html", env=env).stderr.splitlines() == [
        "Included source lines from game.py",
        "Included source lines from ~/shared/helper.py",
    ]
    assert "hunter2" in read_text(page)
    assert "is for html" in project.framemeter(*arguments, "--format=csv", status=2).stderr


def get_snippet(capture, file, line=1, is_user_code=True):
    site = Site(1, "function", "f", str(file), line, "f", "", is_user_code, 0)
    snippet = json.loads(encode_json(SnippetLoader(capture, enabled=True).get_snippet(site)))
    return snippet and (snippet.get("lines") or snippet["reason"])


def test_source_is_found_where_the_program_ran_or_in_another_checkout(project, monkeypatch):
    source = project.write("import framemeter as fm\nfm.frame()\n", "original/game.py")
    lines = source.read_text().splitlines()
    project.capture = project.write("", "captures/out.fmeter")
    project.run(source)
    (checkout := project.directory / "checkout").mkdir()
    monkeypatch.chdir(checkout)
    assert get_snippet(project.load(), "game.py") == lines
    source.write_text("edited = True")
    assert "has changed" in get_snippet(project.load(), "game.py")
    source.unlink()
    assert "not found" in get_snippet(project.load(), "game.py")
    (checkout / "game.py").write_text("unrelated = True")
    assert "not the one that ran" in get_snippet(project.load(), "game.py")
    (checkout / "game.py").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert get_snippet(project.load(), "game.py") == lines


def test_generated_code_cannot_claim_a_file(project):
    secret = project.write("TOKEN = 'secret'", "private/settings.py")
    project.write(f"exec(compile('import time', {str(secret)!r}, 'exec'))", "src/game.py")
    project.run("src/game.py")
    assert list(project.load().source_hashes) == ["game.py"]


def test_a_capture_without_hashes_shows_no_source_and_says_so(monkeypatch):
    monkeypatch.chdir(ROOT / "tests/reader/format1/programs")
    assert "has no hash" in get_snippet(fm.load("../findings.fmeter"), "findings.py")


@posix
def test_a_crafted_capture_opens_no_file_outside_the_project(project):
    secret = project.write("TOKEN = 'secret'", "private/settings.py")
    (inside := project.directory / "project").mkdir()
    (inside / "link.py").symlink_to(secret)
    (inside / "linked").symlink_to(secret.parent)
    names = [str(secret), str(secret)[1:], "../private/settings.py", "settings.py", "link.py"]
    names += ["linked/settings.py", "~/private/settings.py", f"/{secret}", "nul\0.py"]
    roots = [(str(secret.parent), 12345), ("/", os.stat("/").st_ino), ("~", 0), ("..", 0)]
    roots += [(f"/x/site-packages/{'../' * 30}{secret.parent}", 0), ("//host/share", 0)]
    for index, (root, inode) in enumerate(roots):
        info, sources = (
            {"root": root, "root_inode": inode},
            dict.fromkeys(names, secret.read_text()),
        )
        CaptureBuilder(info=info, sources=sources).save(inside / f"{index}.fmeter")
    script = f"""
        import glob, os, sys
        import framemeter as fm
        from framemeter.reader.source_locator import find_source
        os.chdir("project")
        captures = list(map(fm.load, glob.glob("*.fmeter")))
        sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0]))
        print(len(captures), {{find_source(each, name) for each in captures for name in {names!r}}})
    """
    done = project.python(project.write(script), env={"HOME": str(project.directory)})
    assert done.stdout == f"{len(roots)} {{None}}\n"


def test_an_installed_program_is_found_among_the_installed_packages(project, monkeypatch):
    project.write("installed = True", "site-packages/game/main.py")
    monkeypatch.setattr(sys, "path", [*sys.path, str(project.directory / "site-packages")])
    info = {"root": "~/elsewhere/site-packages/game", "root_inode": 0}
    builder = CaptureBuilder(info=info, sources={"main.py": "installed = True"})
    assert get_snippet(builder.save(project.write("", "in/out.fmeter")), "main.py") == [
        "installed = True"
    ]


def test_only_python_source_within_the_size_limit_is_quoted(project):
    sources = {
        "game.py": "".join(f"x = {number}\n" for number in range(1, 101)),
        "escapes.py": "\t'é\x1b'\f\n",
        "notes.txt": "private",
        "large.py": "#" * (MAX_SOURCE_BYTES + 1),
    }
    for name, text in sources.items():
        (project.directory / name).write_text(text, "utf-8")
    capture = CaptureBuilder(sources=sources).save(project.capture)
    assert get_snippet(capture, "game.py", 50) == [f"x = {number}" for number in range(47, 54)]
    assert get_snippet(capture, "escapes.py") == ["    'é\\x1b'"]
    for line, is_user_code in ((101, True), (-1, True), (1, False)):
        assert get_snippet(capture, "game.py", line, is_user_code) is None
    assert all("not found" in get_snippet(capture, name) for name in ("notes.txt", "large.py"))
