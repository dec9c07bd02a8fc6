from itertools import pairwise

from framemeter.findings.graphics_sampling.sampler import GraphicsSampler
from framemeter.format.schema.graphics import ErrorCheckSample, GraphicsCallKind
from framemeter.instrumentation.source_location import SourceLocation


def list_window_frames(clock, frame_count, get_line=lambda frame_number: None, delay_frames=0):
    """Return each window's first frame. `get_line` gives the line, if any, that it samples."""
    sampler = GraphicsSampler(clock, line_timer=None)

    def add_sample():
        if line := get_line(clock.frame_number):
            location = SourceLocation("game.py", line, "draw")
            sampler.add_sample(GraphicsCallKind.ERROR_CHECK, location, ErrorCheckSample(1, 1, 1))
        yield

    sampler.extra_steps.append(add_sample)
    clock.frame_number, start_frames = 0, []
    while sampler.get_due_frame() < frame_count:
        clock.frame_number = sampler.get_due_frame() + delay_frames
        start_frames.append(clock.frame_number)
        for _ in sampler.sample_window():
            clock.frame_number += 1
    return start_frames


def count_between(frames, start, end):
    return sum(start <= frame < end for frame in frames)


def test_windows_are_frequent_and_irregular_at_first_and_then_rare(clock):
    frames = list_window_frames(clock, 3000)
    assert count_between(frames, 0, 40) >= 3
    assert len({end - start for start, end in pairwise(frames[:4])}) > 1
    assert 0 < count_between(frames, 100, 3000) < 6


def test_new_evidence_is_sampled_again_soon(clock):
    frames = list_window_frames(clock, 1200, lambda frame_number: frame_number > 200 and 7)
    first = min(frame for frame in frames if frame > 200)
    assert count_between(frames, first, first + 60) >= 4
    assert count_between(frames, first + 60, 1200) == 0


def test_evidence_that_is_always_new_does_not_keep_windows_frequent(clock):
    frames = list_window_frames(clock, 3000, lambda frame_number: frame_number)
    assert len(frames) < 30


def test_delays_from_other_detectors_do_not_accumulate(clock):
    punctual = list_window_frames(clock, 100)
    clock.frame_number = 0
    assert list_window_frames(clock, 100, delay_frames=3) == [frame + 3 for frame in punctual]


def test_closing_a_window_disables_its_observers(clock):
    sampler, switches = GraphicsSampler(clock, line_timer=None), []
    sampler.counting_hooks.add(switches.append)
    window = sampler.sample_window()
    next(window)
    window.close()
    assert switches == [True, False]
