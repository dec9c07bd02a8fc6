import random

from framemeter.overlay.primary_window import PrimaryWindow


def test_one_present_per_iteration_is_primary_as_windows_open_and_close():
    primary_window, generator, windows = PrimaryWindow(), random.Random(1), [0]
    primary_count = closed_count = 0
    for iteration in range(1, 2001):
        if generator.random() < 0.05 and len(windows) < 5:
            windows.insert(generator.randint(0, len(windows)), iteration)
        elif generator.random() < 0.05 and len(windows) > 1:
            windows.remove(generator.choice(windows))
            closed_count += 1
        count = sum(map(primary_window.record_present, windows))
        primary_count += count
        # That a window has closed is known only one iteration later.
        assert count <= 1 and primary_count >= iteration - closed_count
    assert 1950 < primary_count < 2000
