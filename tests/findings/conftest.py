import pytest
from findings.fakes import FakeClock

from framemeter.summary import Summary


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def get_findings(tmp_path):
    """Save a `CaptureBuilder` next to its source files, and return the capture's findings."""

    def get_findings(builder):
        for name, text in builder.sources.items():
            (tmp_path / name).write_bytes(text.encode())
        capture = builder.save(tmp_path / "built.fmeter")
        findings = Summary(capture).findings
        assert not capture.damage
        return findings

    return get_findings
