import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from framemeter.analysis.statistics import find_hitches
from framemeter.recorder.sinks.flight_selector import CONTEXT_FRAMES, FlightSelector
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.state import state


def build_frames(durations_ms):
    state.reset()
    frames, start_tick = [], 0
    for index, duration_ms in enumerate(durations_ms):
        end_tick = start_tick + state.convert_to_ticks(duration_ms * 1e6)
        frames.append(FinishedFrame(0, index, 1, start_tick, end_tick, 0, 0, 0, 0, 0, ()))
        start_tick = end_tick
    return frames


@given(st.lists(st.sampled_from([5, 17, 26, 40, 70, 200]), min_size=1, max_size=120))
def test_every_hitch_that_the_report_finds_is_selected_as_soon_as_it_ends(durations_ms):
    frames = build_frames(durations_ms)
    durations = np.array([frame.end - frame.start for frame in frames])
    hitches, _ = find_hitches(
        durations, np.full(len(frames), state.convert_to_ticks(state.budget_ns))
    )
    selector = FlightSelector()
    for index, frame in enumerate(frames):
        selector.add_frame(frame)
        if index in hitches:
            assert selector.get_priority(frame.start, frame.end) >= durations[index]


def test_only_one_normal_frame_and_the_frames_around_a_hitch_are_selected():
    frames, selector = build_frames([16] * 50 + [100] + [16] * 50), FlightSelector()
    for frame in frames:
        selector.add_frame(frame)
    priorities = [selector.get_priority(frame.start, frame.end) for frame in frames]
    selected = [index for index, priority in enumerate(priorities) if priority is not None]
    assert selected == [1, *range(50 - CONTEXT_FRAMES, 51 + CONTEXT_FRAMES)]
    assert priorities[1] < priorities[49]


def test_an_unfinished_frame_is_selected_only_once_it_has_hung():
    [frame], selector = build_frames([16]), FlightSelector()
    selector.add_frame(frame)
    for elapsed_ns, is_selected in ((0.1e9, False), (1e9, True)):
        tick = frame.end + state.convert_to_ticks(elapsed_ns)
        selector.select_hung_frame(tick)
        assert (selector.get_priority(frame.end, tick) is not None) == is_selected
