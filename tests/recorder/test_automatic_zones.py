import asyncio
import json
import os
import sys
import threading
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import skip_missing_dependency

import framemeter as fm
from framemeter.recorder.tracing.state import is_compiled


def test_the_recorder_is_compiled_unless_requested_otherwise():
    if os.environ.get("FRAMEMETER_TEST_UNCOMPILED"):
        assert not is_compiled()
    elif not is_compiled():
        skip_missing_dependency("a C compiler")


def test_exceptions_close_the_zones_that_they_leave(recorder):
    def inner():
        int("not a number")

    def middle():
        inner()

    def after():
        pass

    def outer():
        try:
            middle()
        except ValueError:
            after()

    with recorder(auto=True):
        outer()
    assert recorder.list_zone_paths(kinds=("function", "native"))[:5] == [
        "outer",
        "outer/middle",
        "outer/middle/inner",
        "outer/middle/inner/int",
        "outer/after",
    ]


def test_a_generator_is_timed_only_while_it_runs(recorder):
    def run_script():
        try:
            yield
            yield
        finally:
            clean_up()

    def clean_up():
        pass

    with recorder(auto=True):
        steps = run_script()
        next(steps)
        time.sleep(0.2)
        next(steps)
        steps.close()
    assert recorder.list_zone_paths() == [
        "run_script",
        "run_script~",
        "run_script~",
        "run_script/clean_up",
    ]
    assert recorder.get_zone_totals()["run_script"].calls == 1
    assert recorder.get_zone_totals()["run_script"].total_ms < 150


def test_overlapping_coroutines_each_keep_their_own_time(recorder):
    async def slow_task():
        for _ in range(3):
            time.sleep(0.05)
            await asyncio.sleep(0)

    async def fast_task():
        for _ in range(3):
            await asyncio.sleep(0)

    async def run_both():
        await asyncio.gather(slow_task(), fast_task())

    with recorder(auto=True):
        asyncio.run(run_both())
    assert not any("/" in path for path in recorder.list_zone_paths())
    assert (
        recorder.get_zone_totals()["slow_task"].total_ms
        >= 150
        > 2 * recorder.get_zone_totals()["fast_task"].total_ms
    )


def test_recursion_counts_every_call_and_its_time_once(recorder):
    def recurse_to_depth(depth):
        return recurse_to_depth(depth - 1) if depth else time.sleep(0.05)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(6000)
    try:
        with recorder(all_calls=True):
            recurse_to_depth(4999)
    finally:
        sys.setrecursionlimit(limit)
    total = recorder.get_zone_totals()["recurse_to_depth"]
    assert total.calls == 5000
    assert 50 <= total.total_ms <= recorder.capture.duration_ns / 1e6


def test_each_thread_has_its_own_event_buffer(recorder):
    def run_job():
        time.sleep(0.001)

    def run_worker():
        for _ in range(5):
            run_job()

    with recorder(auto=True):
        for batch in range(30):  # the system reuses the ids of finished threads
            threads = [
                threading.Thread(target=run_worker, name=f'"w\n{batch}.{n}') for n in range(2)
            ]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
    for name in ('"w\n0.0', '"w\n29.1'):
        assert recorder.list_zone_paths(name) == ["run_worker"] + ["run_worker/run_job"] * 5
    assert recorder.get_zone_totals()["run_job"].calls == 300


def test_short_frequent_calls_are_muted_and_marked(recorder):
    def short_call():
        pass

    def rare_call():
        pass

    def run_calls():
        for _ in range(20_000):
            short_call()
        rare_call()

    with recorder(auto=True):
        run_calls()
    totals = recorder.get_zone_totals()
    assert totals["short_call"].muted
    assert totals["short_call"].calls < 5000
    assert (totals["rare_call"].muted, totals["rare_call"].calls) == (False, 1)
    assert recorder.list_zone_paths()[-1] == "run_calls/rare_call"

    with recorder(all_calls=True):
        run_calls()
    assert (
        recorder.get_zone_totals()["short_call"].muted,
        recorder.get_zone_totals()["short_call"].calls,
    ) == (
        False,
        20_000,
    )


def test_muting_still_closes_another_threads_open_call(recorder):
    def shared_call(resume_event=None):
        if resume_event:
            entered_event.set()
            resume_event.wait()

    def next_call():
        pass

    def run_worker():
        shared_call(resume_event)
        next_call()

    entered_event, resume_event = threading.Event(), threading.Event()
    with recorder(auto=True):
        thread = threading.Thread(target=run_worker, name="run_worker")
        thread.start()
        entered_event.wait()
        for _ in range(5000):
            shared_call()
        resume_event.set()
        thread.join()
    assert recorder.get_zone_totals()["shared_call"].muted
    assert recorder.list_zone_paths("run_worker") == [
        "run_worker",
        "run_worker/shared_call",
        "run_worker/next_call",
    ]


def test_a_library_call_has_its_callers_line(recorder):
    with recorder(auto=True):
        line = sys._getframe().f_lineno + 1
        json.dumps({})
    site = recorder.get_zone_totals()["json.dumps"].site
    assert site.file.endswith("tests/recorder/test_automatic_zones.py")
    assert (site.line, site.is_user_code) == (line, True)


def test_recompiled_code_adds_no_sites(recorder):
    with recorder(all_calls=True):
        for _ in range(2000):
            exec("def generated(): pass\ngenerated()", {})
    assert recorder.get_zone_totals()["generated"].calls == 2000
    assert (
        sum(site.name == "generated" and site.kind == "function" for site in recorder.capture.sites)
        == 1
    )


KINDS = st.sampled_from(["call", "raises", "zone", "generator", "native"])
TREES = st.recursive(st.just([]), lambda inner: st.lists(st.tuples(KINDS, inner), max_size=3))


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TREES)
def test_the_recorded_tree_matches_the_executed_tree(recorder, tree):
    def call(children):
        for kind, inner in children:
            if kind == "call":
                call(inner)
            elif kind == "zone":
                with fm.zone("zone"):
                    call(inner)
            elif kind == "generator":
                list(generator(inner))
            elif kind == "native":
                max([inner], key=call)
            else:
                with pytest.raises(KeyError):
                    raises(inner)

    def raises(children):
        call(children)
        raise KeyError

    def generator(children):
        yield call(children)

    def list_expected_paths(children, prefix):
        yield (path := f"{prefix}call")
        for kind, inner in children:
            if kind in ("call", "native"):
                yield from list_expected_paths(inner, f"{path}/")
                continue
            yield f"{path}/{kind}"
            yield from list_expected_paths(inner, f"{path}/{kind}/")
            if kind == "generator":
                yield f"{path}/generator~"

    with recorder(all_calls=True):
        call(tree)
    assert recorder.list_zone_paths() == list(list_expected_paths(tree, ""))


def test_the_profilers_own_calls_add_no_sites(project):
    project.write("""
        import framemeter as fm
        with fm.zone("zone"): fm.count("counter"), fm.frame("series")
    """)
    project.run()
    sites = project.load().sites
    assert [site.name for site in sites if "<string>" in site.file or "enum" in site.file] == []
