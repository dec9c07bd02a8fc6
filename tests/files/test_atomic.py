import os
import stat
from contextlib import closing

import pytest
from support import posix

from framemeter.files.atomic import AtomicFile


@posix
@pytest.mark.parametrize("make_link", [os.symlink, os.link])
def test_atomic_write_keeps_mode_and_links(project, make_link):
    target = project.write("old", "target")
    target.chmod(0o604)
    make_link(target, link := project.directory / "link")
    with AtomicFile(link) as file:
        file.write(b"new")
        file.flush()
        assert target.read_text() == "old"
    assert link.samefile(target) and target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o604
    assert not list(project.directory.glob(".*"))


def test_only_abandoned_temporary_files_are_removed(project):
    script = "from framemeter.files.atomic import *; file = AtomicFile('killed'); os._exit(0)"
    project.python("-c", script)
    [abandoned] = project.directory.glob(".*")
    with closing(AtomicFile(project.directory / "slow")) as slow:
        assert not abandoned.exists()
        with AtomicFile(project.directory / "fast"):
            pass
        slow.commit()
    assert sorted(os.listdir(project.directory)) == ["fast", "slow"]


@pytest.mark.parametrize("stat_count", range(1, 4))
def test_target_can_be_removed_during_an_atomic_write(project, monkeypatch, stat_count):
    target = os.path.realpath(project.write("old", "target"))
    real_stat, calls = os.stat, []

    def stat_and_remove(path, **options):
        result = real_stat(path, **options)
        if path == target:
            calls.append(path)
            if len(calls) == stat_count:
                os.unlink(target)
        return result

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", stat_and_remove)
        with AtomicFile(target) as file:
            file.write(b"new")
    assert (project.directory / "target").read_text() == "new"
