"""The `framemeter` fixture. Every pytest run loads this module, so the rest is imported on use."""

# Older releases of pytest evaluate a fixture's annotations.
from __future__ import annotations

import pytest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from framemeter.pytest_plugin.recorder import FrameRecorder


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("framemeter").addoption(
        "--framemeter-dir",
        metavar="DIR",
        help="The directory for failed tests' captures. Default: ROOTDIR/framemeter-captures.",
    )


@pytest.fixture
def framemeter(request: pytest.FixtureRequest) -> Iterator[FrameRecorder]:
    """`with framemeter.record(max_p99=20, max_hitches=0):` checks a block's frame budgets."""
    from framemeter.pytest_plugin.recorder import FrameRecorder

    config = request.config
    option = config.getoption("framemeter_dir")
    directory = config.invocation_params.dir / option if option else None
    recorder = FrameRecorder(
        request.node.nodeid, config.rootpath, directory or config.rootpath / "framemeter-captures"
    )
    yield recorder
    recorder.close()
