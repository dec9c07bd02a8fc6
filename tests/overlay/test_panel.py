"""The panel and its parts, on frames with planted durations."""

import gc
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import framemeter as fm
from framemeter.budget import SimStats
from framemeter.overlay import colors, keys, page_values
from framemeter.overlay.canvas import Canvas
from framemeter.overlay.frame_selection import FrameSelection
from framemeter.overlay.frame_tree import find_hitch_cause, retain_frame
from framemeter.overlay.graph import FrameGraph
from framemeter.overlay.keys import Action
from framemeter.overlay.panel import Panel
from framemeter.overlay.timeline import FrameTimeline
from framemeter.recorder.history import convert_ticks_to_ms
from framemeter.recorder.tracing import frames
from framemeter.recorder.tracing.state import state
from framemeter.session import session


@pytest.fixture
def panel():
    gc.disable()  # a collection would add its zone to an arbitrary frame
    with fm.record(save=False):
        yield Panel(session.active)
    gc.enable()


@pytest.fixture
def drawn_texts(monkeypatch):
    texts, draw_text = [], Canvas.draw_text

    def record_text(canvas, x, y, font, text, color):
        texts.append(text)
        return draw_text(canvas, x, y, font, text, color)

    monkeypatch.setattr(Canvas, "draw_text", record_text)
    return texts


def plant_frames(durations_ms, overhead_ms=0, update_interval=0):
    """Fill the history with frames of exact durations. Half of each frame is wait."""
    start = 10**9
    fm.frame()
    update_series = frames.get_or_create_series("update") if update_interval else None
    for index, duration_ms in enumerate(durations_ms):
        fm.frame()
        end = start + state.convert_to_ticks(duration_ms * 1e6)
        times = ((end - start) // 2, 0, state.convert_to_ticks(overhead_ms * 1e6), -1, 0, ())
        frames.main_series.recent[-1] = frames.FinishedFrame(0, index, 1, start, end, *times)
        if update_series and index % update_interval == 0:
            update_series.recent.append(frames.FinishedFrame(1, index, 1, start, start + 1, *times))
        start = end


def build_timeline():
    timeline = FrameTimeline()
    timeline.process_new_frames(min_bar_ns=1)
    return timeline


def list_clickable_frames(graph: FrameGraph):
    """Return the frames that have a bar, from left to right."""
    right = graph.x + graph.width - 1
    bar_frames = [graph.find_frame(x, graph.y) for x in range(right, graph.x, -graph.bar_width)]
    return [frame for frame in reversed(bar_frames) if frame]


def test_statistics_exclude_overhead_from_work(panel):
    plant_frames([40] * 4 + [10] * 396, overhead_ms=1)
    statistics = build_timeline().compute_statistics()
    assert vars(statistics) == pytest.approx(
        {"fps": 100, "one_percent_low_fps": 25, "frame_ms": 10, "work_ms": 4, "overhead_ms": 1},
        rel=0.01,
    )


def test_constantly_slow_program_has_a_hitch_only_far_above_its_median(panel):
    plant_frames([50] * 40 + [70, 90] + [50] * 10)
    assert build_timeline().hitch_indices == {41}


@pytest.mark.parametrize("frame_ms", [1, 7, 16.7])
@pytest.mark.parametrize("window_size", [(160, 144), (1280, 720), (1920, 1080)])
def test_compact_graph_spans_two_seconds_and_keeps_the_spike(panel, frame_ms, window_size):
    spike_index = round(1500 / frame_ms)
    plant_frames([frame_ms] * spike_index + [60] + [frame_ms] * spike_index)
    panel.render(*window_size)
    bar_frames = list_clickable_frames(panel.graph)
    assert convert_ticks_to_ms(bar_frames[-1].end - bar_frames[0].start) >= 2000
    assert spike_index in [frame.index for frame in bar_frames]


def test_filter_lists_only_the_frames_that_ran_an_update(panel):
    plant_frames([1] * 3000, update_interval=17)
    selection = FrameSelection()
    selection.cycle_filter()
    selection.follow_latest(select_latest=False)
    assert [frame.index for frame in selection.get_visible_frames(200)] == list(range(0, 3000, 17))
    selection.select_adjacent(-1)
    assert selection.selected_frame.index == 2992 - 17
    selection.cycle_filter()
    selection.select_adjacent(1)
    assert selection.selected_frame.index == 2992 - 16


def test_click_selects_its_bar_and_pauses(panel, drawn_texts):
    plant_frames([10] * 300)
    panel.perform_action(Action.TOGGLE_EXPANDED)
    canvas, graph = panel.render(960, 540), panel.graph
    x = canvas.left + graph.x + graph.width - 10 * graph.bar_width - 1
    panel.find_click_handler(x, canvas.top + graph.y + 5)()
    for _ in range(50):
        fm.frame()
    panel.render(960, 540)
    assert any(text.startswith("Frame 289: 10.0 ms") for text in drawn_texts)
    assert list_clickable_frames(panel.graph)[-1].index == 299


def test_selecting_the_slowest_scrolls_to_it_and_shows_its_tree(panel):
    load_ms_by_frame = {50: 600, 300: 300}
    fm.frame()
    for index in range(600):
        with fm.zone("Update"):
            for _ in range(3):
                with fm.zone("Think"):
                    pass
            if index in load_ms_by_frame:
                with fm.zone("Load"):
                    time.sleep(load_ms_by_frame[index] / 1000)
        fm.frame()
    selection = FrameSelection()
    for expected_index in load_ms_by_frame:
        selection.select_next_slowest()
        assert selection.selected_frame.index == expected_index
        assert selection.selected_frame in selection.get_visible_frames(200)
        tree = selection.tree
        rows = [
            (tree.format_name(node), depth, tree.get_call_count(node))
            for depth, node in tree.list_rows()
        ]
        assert rows == [("Update", 0, 1), ("Load", 1, 1), ("Think", 1, 3)]


def test_hitch_cause_is_the_zone_that_grew_and_not_the_longest(panel):
    fm.frame()
    fm.frame()
    for extra_seconds in (0, 0.2):
        with fm.zone("Steady"):
            time.sleep(0.3)
        with fm.zone("Load"):
            end = time.thread_time() + extra_seconds
            while time.thread_time() < end:
                pass
        fm.frame()
    empty, baseline, hitch = map(retain_frame, frames.main_series.recent)
    cause = find_hitch_cause(hitch, baseline)
    assert cause.name.endswith("Load") and cause.location.startswith("test_panel.py:")
    assert find_hitch_cause(baseline, empty).name == "held up in Steady"


def test_unknown_values_are_not_zero_and_gpu_time_has_a_line(panel, drawn_texts):
    plant_frames([10] * 3)
    assert colors.ACCENT not in panel.render(960, 540).pixels
    draw_count = drawn_texts[drawn_texts.index("draws") + 1]
    assert draw_count == "—" == page_values.format_number(float("nan"))
    fm.gauge("gpu_ms", 4)
    fm.count("draw_calls", 1234)
    time.sleep(0.01)
    fm.frame()
    new_panel = Panel(session.active)
    canvas, graph = new_panel.render(960, 540), new_panel.graph
    assert {"1,234", "GPU 4.0 ms"} <= set(drawn_texts)
    assert colors.ACCENT in canvas.pixels[: (graph.y + graph.height) * canvas.width]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.tuples(st.integers(1, 2600), st.integers(1, 1500)),
    st.lists(st.sampled_from([Action.TOGGLE_EXPANDED, *keys.EXPANDED_ONLY_KEYS]), max_size=5),
    st.text(st.characters(), max_size=300),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_canvas_fits_any_window_after_any_actions(panel, window_size, actions, name, value):
    fm.gauge(name, value)
    with fm.zone(name):
        fm.frame("update")
    fm.frame()
    for action in actions:
        panel.perform_action(action)
        panel.scroll_rows(-1)
    canvas = panel.render(*window_size)
    assert canvas.left + canvas.width <= window_size[0]
    assert canvas.top + canvas.height <= window_size[1]
    assert len(canvas.pixels) == canvas.width * canvas.height


def test_simulation_figures_have_separate_rows(panel, drawn_texts):
    clock_readings = [0.0]
    stats = SimStats(20, clock=lambda: clock_readings[-1])
    for _ in range(5):
        with stats.physics(2):
            clock_readings.append(clock_readings[-1] + 0.010)
        clock_readings.append(clock_readings[-1] + 0.015)
        stats.end_frame()
    panel.render(1280, 720)
    # Each value is drawn just before its label.
    values_by_label = dict(zip(drawn_texts[1:], drawn_texts, strict=False))
    labels = ("sim FPS", "physics FPS", "total frame", "physics", "simulation", "dilation")
    expected_values = ["40.0", "80.0", "25.0 ms", "10.0 ms", "15.0 ms", "1.25"]
    assert [values_by_label[label] for label in labels] == expected_values
    assert not [text for text in drawn_texts if text.startswith("simulation.")]
