import json

import numpy as np
import pytest

import framemeter as fm
from framemeter.analysis.graphics import compute_gpu_ms

SCENES = {
    "opengl": """
        from quads import Quads
        quads = Quads()
        light, heavy, finish = quads.small.render, quads.heavy.render, quads.context.finish
    """,
    "wgpu": """
        import passes
        light, heavy = (lambda p=p: passes.render(p) for p in (passes.small, passes.heavy))
        finish = passes.finish
    """,
}
LOOP = """
        import time
        import framemeter as fm
        light(), heavy(), finish(), fm.frame()
        for frame in range(14):
            with fm.zone("light"):
                light()
            finish()
            time.sleep(0.03)  # idle time, which is not GPU time
            with fm.zone("heavy"):
                for _ in range(12 if frame == 5 else 1):
                    heavy()  # costly
                finish()
            fm.frame()
"""


@pytest.mark.parametrize("api", SCENES)
def test_gpu_time_is_attributed_to_its_frame_and_zone(programs, api):
    programs.write(SCENES[api].rstrip() + LOOP)
    assert "GPU time: typically" in programs.run("--gpu", "game.py").stderr
    capture = fm.load(programs.capture)
    frames = capture.main_series
    gpu_ms = compute_gpu_ms(frames)
    assert np.count_nonzero(~np.isnan(gpu_ms)) >= 10
    assert np.nanargmax(gpu_ms[1:]) + 1 == 5
    busy_ms = frames.frame_ns / 1e6 - 30
    assert 0.6 < np.nanmedian(gpu_ms / busy_ms) < 1.02

    zones = programs.report()["graphics"]["gpu_time"]["zones"]
    assert sum(zone["ms_per_frame"] for zone in zones) == pytest.approx(np.nanmean(gpu_ms))
    if api == "opengl":
        costliest = (zones[0]["name"], zones[0]["line"])
        assert costliest == ("VertexArray.render", programs.find_line("# costly"))
    [thread] = [id for id, name in capture.threads.items() if name == "GPU"]
    [buffer] = capture.read_zones(thread, 0, capture.duration_ns)
    assert {capture.sites[site].kind for site in buffer.site} == {"gpu"}
    names = np.array([capture.sites[site].name for site in buffer.site])
    durations_ns = buffer.end_ns - buffer.start_ns
    heavy, light = (
        np.median(durations_ns[names == f"{name} (GPU)"]) for name in ("heavy", "light")
    )
    assert heavy > 3 * light
    frame_spans = np.flatnonzero(buffer.depth == 0)[
        [d == "frame 5" for d in buffer.details.values()]
    ]
    assert frames.start_ns[5] < buffer.start_ns[frame_spans[-1]] < frames.end_ns[5]
    output = programs.framemeter("report", programs.capture, "--frame", 5).stdout
    assert f"GPU time: {gpu_ms[5]:,.{0 if gpu_ms[5] >= 99.95 else 1}f} ms" in output

    programs.framemeter("export", programs.capture, "--format", "chrome", "-o", "trace.json")
    trace = json.loads((programs.directory / "trace.json").read_text())["traceEvents"]
    [row] = [event["tid"] for event in trace if event.get("args") == {"name": "GPU"}]
    assert {event["tid"] for event in trace if event["name"] == "heavy (GPU)"} == {row}


def test_two_contexts_and_more_zones_than_are_timed(programs):
    programs.write("""
        from quads import Quads
        import framemeter as fm
        scenes = [Quads(), Quads()]
        while True:
            for number, quads in enumerate(scenes):
                with quads.context:
                    for n in range(50 if number else 1):
                        with fm.zone(f"zone {n}"):
                            quads.small.render()
                    quads.context.finish()
                    assert quads.context.error == "GL_NO_ERROR"
            fm.frame()
    """)
    programs.run("--gpu", "--frames", 25, "game.py")
    graphics = programs.report()["graphics"]
    assert graphics["gpu_time"]["frames"] > 15
    assert graphics["gpu_time"]["doubted_timings"] == 0
    assert graphics["redundant"]["by_function"]["glUseProgram"] == 51


def test_driver_without_timers_is_reported_and_the_game_runs(programs, display):
    old_driver = {
        "MESA_GL_VERSION_OVERRIDE": "2.1",
        "MESA_EXTENSION_OVERRIDE": "-GL_ARB_timer_query",
    }
    output = programs.run("--gpu", "on_pyopengl.py", env=display | old_driver).stderr
    assert "GPU time: unknown, since llvmpipe" in output and "Install a graphics driver" in output
    report = programs.report()
    assert report["graphics"]["gpu_time"]["p50_ms"] is None
    assert "gpu_ms" not in report["counters"] and report["frames"]["count"] == 20


@pytest.mark.parametrize("timestamps", ["0, 0", "5, 4", "1, 10**12"])
def test_impossible_timestamps_are_discarded(programs, timestamps):
    programs.write(f"""
        from quads import Quads
        import framemeter as fm
        from framemeter.graphics.gpu_timeline import GpuTimeline

        real = GpuTimeline.finish_span
        GpuTimeline.finish_span = lambda *arguments: real(*arguments[:3], {timestamps})
        quads = Quads()
        for _ in range(5):
            quads.small.render()
            quads.context.finish()
            fm.frame()
    """)
    output = programs.run("--gpu", "game.py").stderr
    assert "GPU time: unknown, since the driver's timers gave impossible times" in output
