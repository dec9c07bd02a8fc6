"""The line timer, and how it shares the monitoring client with other users."""

import sys
import time

import pytest

from framemeter.findings.line_timer import LineTimer
from framemeter.findings.monitoring_client import MonitoringClient

EVENTS = sys.monitoring.events


def draw_twice():
    for _ in range(2):
        time.sleep(0.001)
        time.sleep(0.001)
        time.sleep(0.001)


def load_image():
    pass


CODE = draw_twice.__code__
UNTIMED_LINE, SETUP_LINE, TARGET_LINE = (CODE.co_firstlineno + offset for offset in (2, 3, 4))


@pytest.fixture
def client():
    client = MonitoringClient()
    yield client
    client.close()


def test_a_target_line_is_charged_for_its_setup_lines_until_stop(client):
    timer = LineTimer(client)
    timer.start([(CODE, TARGET_LINE)], [(CODE, SETUP_LINE)])
    draw_twice()
    timer.stop()
    timing = timer.get_timing(CODE, TARGET_LINE)
    ticks = timing.ticks
    assert 0 < ticks < timing.ticks_with_setup
    assert timer.get_timing(CODE, UNTIMED_LINE).ticks == 0
    draw_twice()
    assert timing.ticks == ticks and client.get_events(CODE) == 0


def test_without_setup_lines_both_times_are_equal(client):
    timer = LineTimer(client)
    timer.start([(CODE, TARGET_LINE)], [])
    draw_twice()
    timer.stop()
    timing = timer.get_timing(CODE, TARGET_LINE)
    assert timing.ticks == timing.ticks_with_setup > 0


@pytest.mark.parametrize("function", [load_image, draw_twice])
def test_an_inspected_function_keeps_its_events_during_and_after_timing(client, function):
    returns, events = [], EVENTS.PY_START | EVENTS.PY_RETURN
    client.set_callback(EVENTS.PY_RETURN, lambda code, offset, value: returns.append(code))
    client.enable_events(function.__code__, events)
    timer = LineTimer(client)
    timer.start([(CODE, TARGET_LINE)], [])
    load_image()
    draw_twice()
    timer.stop()
    load_image()
    draw_twice()
    assert returns == [function.__code__] * 2
    assert client.get_events(function.__code__) == events
    client.disable_events(function.__code__, events)


def test_a_closed_client_frees_its_id_and_enables_nothing(client):
    def list_tools():
        return [sys.monitoring.get_tool(tool_id) for tool_id in range(6)]

    initial_tools = list_tools()
    assert client.is_available() and list_tools() != initial_tools
    client.close()
    client.enable_events(CODE, EVENTS.LINE)
    assert list_tools() == initial_tools and client.get_events(CODE) == 0
