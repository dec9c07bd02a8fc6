"""Runs queued tasks within a time slice in each frame."""

import heapq
import inspect
import itertools
import math
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Generator
from functools import partial
from types import GeneratorType
from typing import Any, overload

from framemeter.budget.cost_model import CostModel
from framemeter.budget.tasks import Job, Task, logger
from framemeter.budget.validation import (
    ClockFunction,
    check_callable,
    check_integer,
    check_number,
    get_rounding_tolerance,
)
from framemeter.recorder.tracing import sites
from framemeter.recorder.tracing.state import state

# A run ends after skipping this many steps, so that its cost does not grow with the queue.
MAX_SKIPPED_STEPS = 64
RECENT_SLICE_COUNT = 60
MAX_OVERSIZED_NAMES = 20
MAX_ZERO_DURATION_STEPS = 10_000

type StepGenerator[T] = Generator[Any, None, T]


class Scheduler:
    """Runs tasks in steps. Any thread may submit and cancel. One thread calls `run` per frame.

    Args:
        box_ms: The default time slice of `run`, in milliseconds.
        patience: The number of runs after which the longest-waiting task gets a step, regardless
            of its cost and priority.
        clock: A function that returns the time in seconds.

    Attributes:
        oversized: The longest step, in milliseconds, of each task that exceeded every time slice.
    """

    def __init__(
        self, box_ms: float = 4, *, patience: int = 30, clock: ClockFunction = time.perf_counter
    ) -> None:
        self._default_slice_ms = check_number("box_ms", box_ms, 0)
        self._max_skipped_runs = check_integer("patience", patience, 1, 1_000_000)
        self._clock = check_callable("clock", clock)
        self.oversized: dict[str, float] = {}
        self._cost_model = CostModel()
        self._lock = threading.RLock()
        self._sequence_numbers = itertools.count(1)
        # By sequence number, so the longest-waiting job is first. The heap may hold stale numbers.
        self._queued_jobs: OrderedDict[int, Job] = OrderedDict()
        self._heap: list[tuple[float, int]] = []
        self._cancelled_jobs: deque[Job] = deque()
        self._recent_slices: deque[float] = deque(maxlen=RECENT_SLICE_COUNT)
        self._max_slice_seconds = 0.0
        self._oldest_number = self._oldest_run_count = 0
        self._thread_id: int | None = None
        self._run_lock = threading.Lock()

    @property
    def pending(self) -> int:
        """The number of tasks that are waiting for a step."""
        return len(self._queued_jobs)

    @overload
    def submit[T](
        self,
        work: StepGenerator[T] | Callable[..., StepGenerator[T]],
        /,
        *arguments: object,
        name: str | None = None,
        priority: float = 0,
        size: float | None = None,
    ) -> Task[T]: ...

    @overload
    def submit[T](
        self,
        work: Callable[..., T],
        /,
        *arguments: object,
        name: str | None = None,
        priority: float = 0,
        size: float | None = None,
    ) -> Task[T]: ...

    def submit(
        self,
        work: Any,
        /,
        *arguments: object,
        name: str | None = None,
        priority: float = 0,
        size: float | None = None,
    ) -> Task[Any]:
        """Queues a task, and returns its future.

        Args:
            work: A callable, which runs as one step, or a generator or generator function, which
                runs one step per `yield`.
            arguments: The positional arguments of `work`.
            name: The name of the task's zone and cost estimate. The default is the function's.
            priority: Tasks with a higher priority run first.
            size: A quantity that the cost grows with. The default is the length of the first
                argument, if that is bytes or the path of a file.
        """
        priority = check_number("priority", priority, -math.inf)
        size = None if size is None else check_number("size", size, 0)
        if not isinstance(name, str | None):
            raise TypeError(f"name must be a str, not {name!r}")
        job = Job(_bind_arguments(work, arguments), priority, size)
        if all_arguments := (*work.args, *arguments) if isinstance(work, partial) else arguments:
            job.infer_size(all_arguments[0])
        job.name = sites.truncate_text(name or job.name)
        task: Task[Any] = Task(job.name, lambda: self._thread_id)
        job.task = task
        task.add_done_callback(partial(self._dequeue_job, job))
        self._enqueue_job(job)
        return task

    def run(self, box_ms: float | None = None) -> int:
        """Runs the steps that fit in `box_ms` milliseconds, and returns how many ran."""
        slice_ms = self._default_slice_ms if box_ms is None else check_number("box_ms", box_ms, 0)
        slice_seconds = slice_ms / 1000
        if not self._run_lock.acquire(blocking=False):
            raise RuntimeError("Scheduler.run is already running, in a task or on another thread")
        skipped_jobs: list[Job] = []
        try:
            self._thread_id = threading.get_ident()
            self._recent_slices.append(slice_seconds)
            self._max_slice_seconds = max(self._max_slice_seconds, slice_seconds)
            has_jobs = self._queued_jobs or self._cancelled_jobs
            return self._run_steps(slice_seconds, skipped_jobs) if has_jobs else 0
        finally:
            with self._lock:
                for job in skipped_jobs:
                    heapq.heappush(self._heap, (-job.priority, job.sequence_number))
            self._run_lock.release()

    def _run_steps(self, slice_seconds: float, skipped_jobs: list[Job]) -> int:
        deadline = self._clock() + slice_seconds
        tolerance, max_recent_slice = get_rounding_tolerance(deadline), max(self._recent_slices)
        step_count = zero_duration_count = 0
        if job := self._find_starved_job():
            step_count += self._run_job(job, deadline, slice_seconds, single_step=True)
        while self._cancelled_jobs:
            self._cancelled_jobs.popleft().close()
            if self._clock() >= deadline:
                break
        while len(skipped_jobs) < MAX_SKIPPED_STEPS:
            if (remaining := deadline - self._clock()) <= tolerance:
                break
            with self._lock:
                if not self._heap:
                    break
                job = self._queued_jobs.get(heapq.heappop(self._heap)[1])
            if job is None:
                continue
            cost = self._estimate_seconds(job, slice_seconds)
            # A step that exceeds every recent slice will never fit, so run it when it is first.
            is_first = not step_count and not skipped_jobs
            if cost <= remaining + tolerance or (cost > max_recent_slice and is_first):
                step_count += self._run_job(job, deadline, slice_seconds)
                # With a stopped clock, an infinite generator would never reach the deadline.
                took_no_time = deadline - self._clock() >= remaining
                zero_duration_count = zero_duration_count + 1 if took_no_time else 0
                if zero_duration_count == MAX_ZERO_DURATION_STEPS:
                    break
            else:
                skipped_jobs.append(job)
        return step_count

    def _estimate_seconds(self, job: Job, slice_seconds: float) -> float:
        cost = self._cost_model.estimate_seconds(job.name, job.get_step_kind(), job.size)
        return slice_seconds / 2 if cost is None else cost

    def _find_starved_job(self) -> Job | None:
        with self._lock:
            oldest_number = next(iter(self._queued_jobs), 0)
            if oldest_number != self._oldest_number:
                self._oldest_number, self._oldest_run_count = oldest_number, 0
            self._oldest_run_count += 1
            is_starved = self._oldest_run_count >= self._max_skipped_runs
            return self._queued_jobs.get(oldest_number) if is_starved else None

    def _run_job(
        self, job: Job, deadline: float, slice_seconds: float, single_step: bool = False
    ) -> int:
        """Runs the job's steps while they fit, and requeues it if it is unfinished."""
        with self._lock:
            if self._queued_jobs.pop(job.sequence_number, None) is None:
                return 0
        step_count = 0
        while True:
            kind, start = job.get_step_kind(), self._clock()
            complete_task = job.run_step()
            now = self._clock()
            step_count += 1
            tolerance = get_rounding_tolerance(now)
            self._record_duration(job, kind, max(now - start, 0.0), tolerance)
            if complete_task:
                complete_task()
                return step_count
            fits = start < now < deadline and (
                self._estimate_seconds(job, slice_seconds) <= deadline - now + tolerance
            )
            if single_step or not fits or self._has_higher_priority_job(job) or job.is_cancelled():
                self._enqueue_job(job)
                return step_count

    def _has_higher_priority_job(self, job: Job) -> bool:
        with self._lock:
            return bool(self._heap) and -self._heap[0][0] > job.priority

    def _record_duration(self, job: Job, kind: object, seconds: float, tolerance: float) -> None:
        self._cost_model.add_sample(job.name, kind, job.size, seconds)
        if not 0 < self._max_slice_seconds < seconds - tolerance:
            return
        # An isolated slow step may be a preemption, so report it only if it exceeds the budget.
        estimate = self._cost_model.estimate_seconds(job.name, kind, job.size) or 0.0
        if estimate <= self._max_slice_seconds and seconds <= state.budget_ns / 1e9:
            return
        if job.name not in self.oversized:
            if len(self.oversized) == MAX_OVERSIZED_NAMES:
                return
            logger.warning(
                "framemeter: a step of task %r took %.1f ms, but the largest time slice was "
                "%.1f ms: split the step with yield",
                job.name,
                1000 * seconds,
                1000 * self._max_slice_seconds,
            )
        self.oversized[job.name] = max(self.oversized.get(job.name, 0.0), 1000 * seconds)
        if state.is_counting:
            state.count_usage_error(f"a step of task {job.name!r} was too big for any frame")

    def _enqueue_job(self, job: Job) -> None:
        with self._lock:
            if job.is_cancelled():
                self._cancelled_jobs.append(job)
                return
            job.sequence_number = next(self._sequence_numbers)
            self._queued_jobs[job.sequence_number] = job
            heapq.heappush(self._heap, (-job.priority, job.sequence_number))
            if len(self._heap) > 2 * len(self._queued_jobs) + MAX_SKIPPED_STEPS:
                self._heap = [entry for entry in self._heap if entry[1] in self._queued_jobs]
                heapq.heapify(self._heap)

    def _dequeue_job(self, job: Job, task: object) -> None:
        with self._lock:
            if self._queued_jobs.pop(job.sequence_number, None):
                self._cancelled_jobs.append(job)


def _bind_arguments(work: Any, arguments: tuple[object, ...]) -> Any:
    if type(work) is GeneratorType and not arguments:
        return work
    if inspect.iscoroutinefunction(work) or inspect.isasyncgenfunction(work):
        raise TypeError(f"work must be synchronous, not {work!r}")
    if not callable(work):
        raise TypeError(f"work must be a callable, or a generator with no arguments, not {work!r}")
    if inspect.isgeneratorfunction(work):
        return work(*arguments)
    return partial(work, *arguments) if arguments else work
