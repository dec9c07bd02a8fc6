import random
import time

import numpy as np

import framemeter as fm
from framemeter.session import session
from framemeter.summary import Summary


def run_frames(frames, slow_frames=(), stall_seconds=0.15):
    for frame in frames:
        with fm.zone("step"):
            fm.count("frame", frame)
        if frame in slow_frames:
            with fm.zone(f"stall {frame}"):
                time.sleep(stall_seconds)
        fm.frame()


def test_every_frame_is_kept_and_each_hitch_is_explained(recorder):
    with recorder(flight=True, budget_ms=80):
        fm.frame()
        run_frames(range(3000), slow_frames=(700, 2999))
    summary = Summary(recorder.capture)
    assert summary.frames.counters["frame"].tolist() == list(range(3000))
    causes = {hitch.frame: hitch.causes[0].name for hitch in summary.hitches}
    assert causes.items() >= {700: "stall 700", 2999: "stall 2999"}.items()
    assert summary.analyzer.find_baseline_rows(700) == [697, 698, 699, 701, 702, 703]
    assert recorder.get_zone_totals()["step"].calls < 100
    assert summary.analyzer.find_causes(1500)[0].detail == "its zones were not kept"
    assert any("flight" in warning for warning in summary.get_warnings())


def test_the_file_stays_under_its_cap_and_keeps_the_latest(recorder):
    noise = random.Random(1)
    sizes = []
    with recorder(flight=True, max_mb=0.25 + 0.5, budget_ms=80):
        session.active.pause_threads()
        fm.frame()
        for batch in range(120):
            for _ in range(100):
                for gauge in range(16):
                    fm.gauge(f"noise {gauge}", noise.random())
                fm.frame()
            run_frames([batch], slow_frames=(118,))
            session.active.writer.flush()
            sizes.append(recorder.path.stat().st_size)
    summary = Summary(recorder.capture)
    assert 600_000 < max(sizes) <= 750_000
    assert np.all(np.diff(summary.frames.number) == 1)
    assert 0 < summary.frames.number[0] < summary.frames.number[-1] == 120 * 101 - 1
    assert summary.startup_ms is None
    assert "stall 118" in [hitch.causes[0].name for hitch in summary.hitches]
    assert any("size cap" in warning for warning in summary.get_warnings())
    assert list(recorder.path.parent.iterdir()) == [recorder.path]
