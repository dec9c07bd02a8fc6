"""The fixtures of the tests that run real OpenGL and wgpu programs."""

import shutil
from pathlib import Path

import pytest

import framemeter as fm


@pytest.fixture
def programs(project):
    """A project that holds a small program for each graphics library."""
    shutil.copytree(Path(__file__).with_name("programs"), project.directory, dirs_exist_ok=True)
    return project


@pytest.fixture(scope="session")
def uncompiled_environment(tmp_path_factory):
    """The environment in which the recorder runs as plain Python."""
    directory = tmp_path_factory.mktemp("uncompiled")
    ignored = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(fm.__file__).parent, directory / "framemeter", ignore=ignored)
    return {"PYTHONPATH": str(directory)}
