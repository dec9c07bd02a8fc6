import shutil
from pathlib import Path

import pytest


@pytest.fixture
def programs(project):
    """A project that contains a small program for each engine."""
    shutil.copytree(Path(__file__).with_name("programs"), project.directory, dirs_exist_ok=True)
    return project
