import pytest


@pytest.fixture
def capture_path(tmp_path):
    return tmp_path / "game.fmeter"
