import asyncio
import contextlib
import functools
import inspect
import pickle
import threading
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import framemeter as fm
from framemeter.format import constants


@fm.zone
def compute_distance(ship: int, *, speed=3) -> int:
    """Flies."""
    return ship * speed


class Level:
    @fm.zone("Level.Step", category="physics")
    def step(self):
        return self

    @fm.zone
    @classmethod
    def make(cls):
        return cls()

    @staticmethod
    @fm.zone
    def helper():
        return 1


def test_a_decorated_function_keeps_its_signature_and_identity():
    assert str(inspect.signature(compute_distance)) == "(ship: int, *, speed=3) -> int"
    assert (compute_distance.__doc__, compute_distance(2)) == ("Flies.", 6)
    assert pickle.loads(pickle.dumps(compute_distance)) is compute_distance


def test_decorators_time_methods_and_other_callables(recorder):
    cached = fm.zone("cached")(functools.cache(abs))
    with recorder():
        for _ in range(500):  # decorated functions are never muted
            level = Level.make()
            assert level.step() is level
            assert level.helper() + cached(-1) == 2
    totals = recorder.get_zone_totals()
    names = ("Level.make", "Level.Step", "Level.helper", "cached")
    assert {name: totals[name].calls for name in names} == dict.fromkeys(names, 500)
    assert totals["Level.Step"].site.category == "physics"


def test_decorated_generators_and_coroutines_keep_their_protocols(recorder):
    @fm.zone("generator")
    def echo():
        try:
            yield (yield 1)
        except KeyError:
            yield "caught"

    @fm.zone("stream")
    async def stream():
        await asyncio.sleep(0.2)
        yield 1

    @fm.zone("coroutine")
    async def consume():
        return [item async for item in stream()]

    assert inspect.isgeneratorfunction(echo)
    assert inspect.isasyncgenfunction(stream)
    assert inspect.iscoroutinefunction(consume)
    with recorder():
        steps = echo()
        assert [next(steps), steps.send(2), steps.throw(KeyError())] == [1, 2, "caught"]
        assert asyncio.run(consume()) == [1]
    totals = recorder.get_zone_totals()
    assert [totals[name].calls for name in ("generator", "stream", "coroutine")] == [1, 1, 1]
    assert totals["coroutine"].total_ms < 150
    assert "coroutine/stream" in recorder.list_zone_paths()


def test_manual_and_automatic_zones_make_one_tree(recorder):
    @contextlib.contextmanager
    def stage():
        with fm.zone("Stage"):
            yield

    def draw():
        with fm.zone("Sprites"):
            pass

    def update():
        with stage():
            draw()
        draw()

    with recorder(auto=True):
        update()
    assert [path for path in recorder.list_zone_paths() if path.endswith("Sprites")] == [
        "update/Stage/draw/Sprites",
        "update/draw/Sprites",
    ]
    assert recorder.get_zone_totals()["Stage"].calls == 1
    assert recorder.capture.info.usage_error_counts == {}


@pytest.mark.parametrize("auto", [False, True])
def test_the_zones_of_concurrent_tasks_stay_separate(recorder, auto):
    @contextlib.asynccontextmanager
    async def open_zone(name):
        with fm.zone(name):
            yield

    async def run_task(name):
        async with open_zone(name):
            for _ in range(150):
                with fm.zone("shared"):
                    await asyncio.sleep(0)
                    with fm.zone(f"{name} inner"):
                        pass

    async def main():
        await asyncio.gather(run_task("a"), run_task("b"))

    with recorder(auto=auto):
        asyncio.run(main())
    paths = {path.rstrip("~") for path in recorder.list_zone_paths(kinds=("zone",))}
    assert paths == {"a", "a/shared", "a/shared/a inner", "b", "b/shared", "b/shared/b inner"}
    assert recorder.get_zone_totals()["shared"].calls == 300
    assert recorder.capture.info.usage_error_counts == {}


def test_threads_can_share_a_zone(recorder):
    shared = fm.zone("shared")

    def run_jobs():
        for _ in range(20):
            with shared:
                time.sleep(0.0005)

    with recorder():
        threads = [threading.Thread(target=run_jobs, name=f"t{n}") for n in range(64)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert recorder.list_zone_paths("t63") == ["shared"] * 20
    assert recorder.get_zone_totals()["shared"].calls == 64 * 20


def test_misuse_is_counted_and_the_events_stay_balanced(recorder):
    outer, inner = fm.zone("outer"), fm.zone("inner")
    with recorder():
        fm.zone("stray").__exit__(None, None, None)
        outer.__enter__()
        inner.__enter__()
        outer.__exit__(None, None, None)
        inner.__exit__(None, None, None)
        with fm.zone("after"):
            pass
    assert recorder.list_zone_paths() == ["outer", "outer/inner", "inner~", "after"]
    assert sorted(recorder.capture.info.usage_error_counts.values()) == [1, 1]


def test_zones_that_are_never_exited_are_bounded(recorder):
    with recorder():
        for _ in range(30_000):
            fm.zone("leak").__enter__()
    assert (
        recorder.get_zone_totals()["leak"].calls
        + sum(recorder.capture.info.usage_error_counts.values())
        == 30_000
    )
    assert recorder.get_zone_totals()["leak"].calls < 30_000


def test_names_and_text_have_limits(recorder):
    with recorder(), fm.zone("n" * 1000):
        fm.info("t" * 5000)
        fm.info(12)
    [zones] = recorder.capture.read_zones(1, 0, 10**12)
    assert [(m.operation, len(m.text)) for m in zones.instant_events] == [
        (constants.INFO, 1024),
        (constants.INFO, 2),
    ]
    assert "n" * 255 + "…" in recorder.get_zone_totals()
    with pytest.raises(TypeError, match="name or a function"):
        fm.zone(3)


def test_names_past_the_limit_are_pooled_and_reported(project):
    project.write("""
        import framemeter as fm
        with fm.record("out.fmeter", auto=True):
            for n in range(70_000):
                with fm.zone(f"enemy {n}"): pass
            def late(): pass
            late()
    """)
    project.python("game.py")
    report = project.report()
    assert sum(zone["calls"] for zone in report["zones"] if zone["kind"] == "zone") == 70_000
    assert "late" in [zone["name"] for zone in report["zones"]]
    assert "50,000" in report["warnings"][0]


STEPS = st.lists(st.sampled_from(["enter", "exit", "frame", "off", "stats", "full"]), max_size=30)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STEPS)
def test_a_level_change_never_unbalances_the_events(recorder, steps):
    level, stack, recorded_count = "full", [], 0
    with recorder():
        for step in [*steps, *["exit"] * len(steps), "full"]:
            if step == "enter":
                stack.append(fm.zone(f"depth {len(stack)}").__enter__())
                recorded_count += level == "full"
            elif step == "frame":
                fm.frame()
            elif step != "exit":
                fm.set_level(level := step)
            elif stack:
                stack.pop().__exit__(None, None, None)
        with fm.zone("last"):
            pass
    assert recorder.list_zone_paths()[recorded_count:] == ["last"]
    assert recorder.capture.info.usage_error_counts == {}
