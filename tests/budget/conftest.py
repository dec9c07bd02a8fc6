import pytest


class FakeClock:
    """A clock that moves only in `advance` and `sleep`."""

    def __init__(self, start=0.0):
        self.now = start
        self.sleeps = []

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.advance(seconds)


@pytest.fixture(scope="session")
def create_clock():
    return FakeClock


@pytest.fixture
def clock():
    return FakeClock(100.0)
