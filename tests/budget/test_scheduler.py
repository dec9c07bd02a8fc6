"""The scheduler, with a fake clock and steps of known duration."""

import asyncio
import concurrent.futures
import math
import threading
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.budget import Scheduler


@pytest.fixture
def scheduler(clock):
    return Scheduler(10, patience=5, clock=clock)


def spend_ms(clock, ms):
    clock.advance(ms / 1000)
    return ms


def run_until_empty(scheduler, clock, box_ms=None):
    """Runs the scheduler until no task is pending. Returns each run's duration in ms."""
    durations_ms = []
    while scheduler.pending:
        start = clock.now
        scheduler.run(box_ms)
        durations_ms.append(round(1000 * (clock.now - start), 6))
        assert len(durations_ms) < 2000
    return durations_ms


def test_fills_the_slice_and_skips_steps_that_do_not_fit(scheduler, clock):
    for ms, name in [(4, "sound")] * 6 + [(1, "sprite")] * 7:
        scheduler.submit(spend_ms, clock, ms, name=name)
    # A sprite is first estimated from the sounds, which run the same function.
    assert run_until_empty(scheduler, clock) == [8, 8, 8, 7]
    for ms, name in [(4, "sound")] * 6 + [(1, "sprite")] * 7:
        scheduler.submit(spend_ms, clock, ms, name=name)
    assert run_until_empty(scheduler, clock) == [10, 10, 10, 1]


def test_each_yield_has_its_own_estimate(scheduler, clock):
    def decode_asset():
        spend_ms(clock, 1)
        yield
        spend_ms(clock, 7)

    def load_asset():
        yield from decode_asset()

    scheduler.submit(load_asset)
    run_until_empty(scheduler, clock)
    scheduler.submit(load_asset)
    assert (scheduler.run(5), scheduler.run(5), scheduler.run(7)) == (1, 0, 1)


def test_size_predicts_cost_across_names(scheduler, clock):
    sizes = [1, 8, 3, 1, 5, 2, 7, 1, 1, 4] * 10
    for index, size in enumerate(sizes):
        scheduler.submit(spend_ms, clock, 0.5 + size, name=f"{index}.png", size=1024 * size)
    durations_ms = run_until_empty(scheduler, clock)
    assert max(durations_ms) <= 10
    assert len(durations_ms) <= 1.15 * sum(durations_ms) / 10


def test_file_suffix_and_length_predict_cost(scheduler, clock, tmp_path):
    def load_asset(path):
        spend_ms(clock, {".png": 1, ".ogg": 0.25}[path.suffix] * len(path.read_bytes()))

    for index, length in enumerate([1, 8, 3, 1, 5, 2, 7, 1, 4] * 10):
        path = tmp_path / f"{index}.{'ogg' if index % 2 else 'png'}"
        path.write_bytes(bytes(length))
        scheduler.submit(load_asset, path) if index % 3 else scheduler.submit(
            partial(load_asset, path)
        )
    durations_ms = run_until_empty(scheduler, clock)
    assert max(durations_ms) <= 10
    assert len(durations_ms) <= 1.15 * sum(durations_ms) / 10


@pytest.mark.parametrize(
    "text", ["no such file.png", "nul\0.png", "\ud800.png", "x" * 9999 + ".a"], ids=len
)
def test_string_that_is_not_a_path_is_passed_unchanged(scheduler, text):
    task = scheduler.submit(str, text)
    scheduler.run()
    assert task.result() == text


def test_one_outlier_does_not_raise_the_estimate(scheduler, clock):
    for ms in [1] * 10 + [50] + [1] * 30:
        scheduler.submit(spend_ms, clock, ms)
    assert run_until_empty(scheduler, clock) == [10, 50, 10, 10, 10]


@given(
    st.lists(st.tuples(st.integers(1, 14), st.integers(-2, 2), st.integers(0, 3)), max_size=30),
    st.sampled_from([0, 3, 10]),
)
def test_all_tasks_finish_and_only_a_single_step_overruns(create_clock, work, box_ms):
    def run_steps(ms, count):
        for _ in range(count):
            yield spend_ms(clock, ms)
        return spend_ms(clock, ms)

    clock = create_clock()
    scheduler = Scheduler(box_ms, patience=3, clock=clock)
    for _ in range(2):  # the first pass trains the cost model
        tasks = [
            scheduler.submit(run_steps, ms, count, name=str(ms), priority=priority)
            for ms, priority, count in work
        ]
        durations_ms = run_until_empty(scheduler, clock)
        assert [task.result() for task in tasks] == [ms for ms, *_ in work]
    assert {duration_ms for duration_ms in durations_ms if duration_ms > box_ms} <= {
        ms for ms, *_ in work
    }


def test_runs_by_priority_and_then_submission_order(scheduler):
    order = []
    for name, priority in zip("abcde", (0, 1, 0, -1, 1), strict=True):
        scheduler.submit(order.append, name, priority=priority)
    assert scheduler.run() == 5
    assert "".join(order) == "beacd"


def test_low_priority_task_does_not_starve(scheduler, clock):
    def run_forever(log):
        while True:
            log.append(spend_ms(clock, 1))
            yield

    first, second = [], []
    low_priority_task = scheduler.submit(spend_ms, clock, 1, priority=-1)
    scheduler.submit(run_forever, first)
    scheduler.submit(run_forever, second)
    for _ in range(4):
        scheduler.run()
    assert (low_priority_task.done(), len(first), len(second)) == (False, 20, 20)
    scheduler.run()
    assert low_priority_task.done()


def test_run_ends_with_an_infinite_task_and_a_stopped_clock(scheduler):
    scheduler.submit(None for _ in iter(int, 1))
    assert scheduler.run() == 10_000


def test_oversized_step_runs_alone_and_is_logged_once(scheduler, clock, caplog):
    for ms in (25, 30, 25):
        scheduler.submit(spend_ms, clock, ms, name="boss\x1b[2J")
    assert run_until_empty(scheduler, clock) == [25, 30, 25]
    assert scheduler.oversized == {"boss\x1b[2J": pytest.approx(30)}
    [message] = caplog.messages
    assert r"'boss\x1b[2J' took 25.0 ms" in message


def test_preempted_step_is_not_reported_as_oversized(scheduler, clock):
    for name, slow_ms in (("preempted", 12), ("huge", 40)):
        for ms in [1] * 10 + [slow_ms]:
            scheduler.submit(spend_ms, clock, ms, name=name)
    run_until_empty(scheduler, clock)
    assert list(scheduler.oversized) == ["huge"]


def test_task_reports_progress_and_result(scheduler, clock):
    def load_asset():
        for completed_count in range(1, 4):
            spend_ms(clock, 8)
            yield completed_count / 4
        spend_ms(clock, 8)
        return "level"

    task = scheduler.submit(load_asset)
    progress = [task.progress]
    while not task.done():
        scheduler.run()
        progress.append(task.progress)
    assert (progress, task.result()) == ([None, 0.25, 0.5, 0.75, 1], "level")
    assert task.name.endswith(".load_asset")


def test_callable_can_return_a_generator(scheduler):
    def generate_value(value):
        yield
        return value

    tasks = [
        scheduler.submit(work)
        for work in (lambda: generate_value(1), partial(generate_value, 2), generate_value(3))
    ]
    scheduler.run()
    assert [task.result() for task in tasks] == [1, 2, 3]


def test_cancelling_stops_a_task_before_between_and_within_its_steps(scheduler, clock):
    def run_task(name):
        try:
            while True:
                log.append(name)
                spend_ms(clock, 8)
                if name == "within":
                    tasks[name].cancel()
                yield
        finally:
            log.append(f"{name} closed")

    log = []
    tasks = {name: scheduler.submit(run_task, name) for name in ("before", "between", "within")}
    assert tasks["before"].cancel()
    scheduler.run()
    assert tasks["between"].cancel()
    for _ in range(2):
        scheduler.run()
    assert log == ["between", "between closed", "within", "within closed"]
    assert all(task.cancelled() for task in tasks.values())
    assert not concurrent.futures.wait(tasks.values(), timeout=0).not_done
    assert scheduler.pending == 0


def test_exception_is_stored_and_stops_no_other_task(scheduler, caplog):
    failing, succeeding = scheduler.submit(int, "x"), scheduler.submit(int, "7")
    scheduler.run()
    with pytest.raises(ValueError, match="'x'"):
        failing.result()
    assert succeeding.result() == 7
    assert not caplog.messages


def test_unretrieved_exception_is_logged(scheduler, caplog):
    scheduler.submit(lambda: 1 / 0, name="autosave")
    scheduler.run()
    assert "'autosave' failed" in caplog.text and "ZeroDivisionError" in caplog.text


def test_keyboard_interrupt_propagates_and_keeps_the_queue(scheduler):
    def raise_interrupt():
        raise KeyboardInterrupt

    first, second = scheduler.submit(raise_interrupt), scheduler.submit(int)
    with pytest.raises(KeyboardInterrupt):
        scheduler.run()
    scheduler.run()
    assert (type(first.exception()), second.result()) == (KeyboardInterrupt, 0)


def test_calls_that_would_deadlock_raise(scheduler):
    nested = scheduler.submit(scheduler.run)
    scheduler.run()
    assert "already running" in str(nested.exception())
    with pytest.raises(RuntimeError, match="would deadlock"):
        scheduler.submit(int).result()


def test_other_threads_submit_cancel_and_wait():
    def run_client():
        tasks = [scheduler.submit(threading.get_ident) for _ in range(500)]
        uncancelled = [task for index, task in enumerate(tasks) if index % 3 or not task.cancel()]
        return {task.result(timeout=60) for task in uncancelled}

    scheduler = Scheduler(2)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(run_client) for _ in range(4)]
        while concurrent.futures.wait(clients, timeout=0.0005).not_done:
            scheduler.run()
    assert [client.result() for client in clients] == [{threading.get_ident()}] * 4
    assert scheduler.pending == 0


def test_asyncio_can_await_a_task(scheduler):
    async def main():
        asyncio.get_running_loop().call_soon(scheduler.run)
        return await asyncio.wrap_future(scheduler.submit(int, "7"))

    assert asyncio.run(main()) == 7


@pytest.mark.parametrize("value", [-1, math.nan, math.inf])
def test_invalid_argument_error_names_the_parameter(scheduler, value):
    for name, call in (
        ("box_ms", Scheduler),
        ("box_ms", scheduler.run),
        ("patience", Scheduler),
        ("size", partial(scheduler.submit, int)),
    ):
        with pytest.raises(ValueError, match=f"^{name} must be"):
            call(**{name: value})


def test_submit_rejects_invalid_work_and_priority(scheduler):
    for work in (5, None, asyncio.sleep):
        with pytest.raises(TypeError, match=r"^work must be"):
            scheduler.submit(work)
    with pytest.raises(ValueError, match="priority must be finite"):
        scheduler.submit(int, priority=math.nan)
