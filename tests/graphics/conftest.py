import shutil
from pathlib import Path

import pytest

import framemeter as fm


@pytest.fixture
def programs(project):
    """A project that holds a small program for each way to reach a driver."""
    shutil.copytree(Path(__file__).with_name("programs"), project.directory, dirs_exist_ok=True)
    return project


@pytest.fixture(scope="session")
def uncompiled(tmp_path_factory):
    """The environment in which the recorder runs as plain Python."""
    folder = tmp_path_factory.mktemp("plain")
    ignored = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(fm.__file__).parent, folder / "framemeter", ignore=ignored)
    return {"PYTHONPATH": str(folder)}
