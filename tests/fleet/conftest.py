import signal

import pytest


@pytest.fixture(autouse=True)
def isolate_commands(tmp_path, monkeypatch):
    """Run in-process commands in `tmp_path`, and restore the SIGTERM handler that they set."""
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)
