"""`Task`, the caller's handle, and `Job`, the work that the scheduler runs for it."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from numbers import Real
from pathlib import PurePath
from types import CodeType, GeneratorType
from typing import Any

from framemeter.format.display_text import format_qualified_name
from framemeter.format.schema.kinds import SiteKind
from framemeter.recorder.tracing import sites
from framemeter.recorder.tracing.state import state
from framemeter.recorder.tracing.zones import Zone

logger = logging.getLogger("framemeter.budget")
_UNFINISHED = object()


class Task[T](Future[T]):
    """A `concurrent.futures.Future` that can also be cancelled between its steps.

    Attributes:
        name: The name of the task's zone in a capture.
        progress: The last number that the generator yielded, 1 after success, or else None.
    """

    def __init__(self, name: str, get_scheduler_thread: Callable[[], int | None]) -> None:
        super().__init__()
        self.name = name
        self.progress: float | None = None
        self._get_scheduler_thread = get_scheduler_thread
        self._is_result_retrieved = False

    def result(self, timeout: float | None = None) -> T:
        self._check_for_deadlock(timeout)
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._check_for_deadlock(timeout)
        return super().exception(timeout)

    def _check_for_deadlock(self, timeout: float | None) -> None:
        if not self.done() and timeout is None:
            if (
                self._get_scheduler_thread() == threading.get_ident()
                or threading.active_count() == 1
            ):
                raise RuntimeError(
                    f"task {self.name!r} is not done, and waiting on the scheduler's own thread "
                    "would deadlock: check done() first, or use add_done_callback"
                )
        self._is_result_retrieved = self.done() or timeout is None

    def __del__(self) -> None:
        if not self._is_result_retrieved and (error := self._exception):
            logger.error(
                "task %r failed, and its result was never retrieved", self.name, exc_info=error
            )

    def __repr__(self) -> str:
        return f"<Task {self.name!r} {self._state.lower()}>"


class Job:
    """The work of a task. A traceback may keep a job alive, so it drops its task when done."""

    def __init__(self, work: Any, priority: float, size: float | None) -> None:
        self.task: Task[Any] | None = None
        self.priority = priority
        self.size = size
        self._suffix = ""
        self.sequence_number = 0
        self._work = work
        self._generator = work if type(work) is GeneratorType else None
        while isinstance(work, partial):
            work = work.func
        named_object = work if hasattr(work, "__qualname__") else type(work)
        self.name: str = format_qualified_name(named_object.__qualname__)
        code = getattr(work, "gi_code", None) or getattr(work, "__code__", None)
        self._code = code if isinstance(code, CodeType) else None
        # Code objects are slow to hash, and equal ones may be in different files.
        self._function_key: object = self.name
        if isinstance(code, CodeType):
            self._function_key = (code.co_filename, code.co_firstlineno)

    def infer_size(self, argument: object) -> None:
        """Takes the size and the file suffix from `argument`, if it is bytes or a file path."""
        size = None
        if isinstance(argument, (bytes, bytearray, memoryview)):
            size = len(argument)
        elif isinstance(argument, (str, PurePath)) and (suffix := os.path.splitext(argument)[1]):
            try:
                size, self._suffix = os.stat(argument).st_size, suffix.lower()
            except OSError, ValueError:
                pass  # the argument is not a file path
        if self.size is None:
            self.size = size

    def get_step_kind(self) -> tuple[object, ...]:
        """Returns a key for the next step: its function, its file suffix and its last `yield`."""
        kind = [self._function_key, self._suffix]
        generator: Any = self._generator
        while type(generator) is GeneratorType and generator.gi_frame:
            kind.append(generator.gi_frame.f_lasti)
            generator = generator.gi_yieldfrom
        return tuple(kind)

    def is_cancelled(self) -> bool:
        return self.task is None or self.task.cancelled()

    def run_step(self) -> Callable[[], None] | None:
        """Runs one step. After the last step, returns the function that completes the task."""
        try:
            if not state.is_tracing:
                result = self._advance_work()
            else:
                with self._create_zone():
                    result = self._advance_work()
        except Exception as error:
            return partial(self._complete_task, None, error)
        except BaseException as error:
            self._complete_task(None, error)
            raise
        return None if result is _UNFINISHED else partial(self._complete_task, result, None)

    def _advance_work(self) -> object:
        if self._generator is None:
            result = self._work()
            if type(result) is not GeneratorType:
                return result
            self._generator = result
            return _UNFINISHED
        try:
            progress = next(self._generator)
        except StopIteration as stop:
            return stop.value
        if self.task and progress is not None and isinstance(progress, Real):
            self.task.progress = float(progress)
        return _UNFINISHED

    def _create_zone(self) -> Zone:
        code = self._code
        location = (
            (code.co_filename, code.co_firstlineno, code.co_qualname) if code else ("", 0, "")
        )
        return Zone(sites.intern_site(SiteKind.ZONE, self.name, *location, "task"))

    def _complete_task(self, result: object, error: BaseException | None) -> None:
        task, self.task = self.task, None
        self._work = self._generator = None
        # The Future stays pending until now, because a running Future cannot be cancelled.
        if task and task.set_running_or_notify_cancel():
            if error is None:
                task.progress = 1.0
                task.set_result(result)
            else:
                task.set_exception(error)

    def close(self) -> None:
        """Lets a cancelled generator run its `finally` blocks."""
        try:
            if self._generator is not None:
                self._generator.close()
        except Exception:
            logger.exception("task %r failed while it was being cancelled", self.name)
        self._complete_task(None, None)
