"""A background thread that `threading` does not list, and on which no program code runs."""

import signal
import sys
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import call

from framemeter.instrumentation import cpython_compat, errors
from framemeter.instrumentation.cpython_compat.c_api import get_thread_state, suspend_tracing
from framemeter.instrumentation.unpatched import thread, time
from framemeter.recorder.tracing import gc_guard, threads

# The pause between consecutive steps, in which the program can run a deferred collection.
MIN_PAUSE_SECONDS = 0.0002

_threads_by_ident: dict[int, _WorkerThread] = {}


class Worker:
    """Calls `step` repeatedly. Each call returns the seconds to wait before the next call.

    `wait(seconds)` may do the waiting itself, and returns whether it did. It runs outside the
    collection guard, so it must not allocate containers.
    """

    def __init__(
        self, step: Callable[[], float], wait: Callable[[float], bool] | None = None
    ) -> None:
        self._step = step
        self._wait = wait
        self._thread: _WorkerThread | None = None
        # Several of the program's threads may stop and start it at once, as around a fork.
        self._start_lock = thread.RLock()

    def start(self) -> None:
        with self._start_lock:
            previous = self._thread
            if previous is None or previous.is_stopping:
                self._thread = _WorkerThread(self._step, self._wait, previous)

    def wake(self) -> None:
        if current := self._thread:
            current.wake()

    def stop(self) -> None:
        if current := self._thread:
            current.is_stopping = True
            current.wake()
            if current.handle.ident != thread.get_ident():
                current.handle.join()

    def abandon(self) -> None:
        """Releases the worker's resources in a forked child, where its thread does not exist."""
        gc_guard.release(self._thread)


class _WorkerThread:
    """One thread of a worker. It joins the `previous` thread first, so that steps never overlap."""

    def __init__(
        self,
        step: Callable[[], float],
        wait: Callable[[float], bool] | None,
        previous: _WorkerThread | None,
    ) -> None:
        self._step = step
        self._wait = wait
        self._previous_handle: cpython_compat.ThreadHandle | None = (
            previous.handle if previous else None
        )
        self._wake_lock = thread.allocate_lock()
        self._wake_lock.acquire()
        self.is_stopping = False
        # Native iterators suspend tracing before the thread's first Python frame starts.
        calls = chain(
            map(suspend_tracing, map(call, [get_thread_state])), map(call, [self._run_steps])
        )
        gc_guard.acquire(self)  # the new thread allocates before it could acquire the guard
        try:
            self.handle: cpython_compat.ThreadHandle = cpython_compat.start_daemon_thread(
                thread, partial(list, calls)
            )
        except RuntimeError:
            gc_guard.release(self)
            raise

    def wake(self) -> None:
        try:
            if self._wake_lock.locked():
                self._wake_lock.release()
        except RuntimeError:
            pass  # another thread has just woken it

    def _run_steps(self) -> None:
        _threads_by_ident[thread.get_ident()] = self
        threads.set_internal(True)
        try:
            if sys.platform != "win32":
                # The program's signals must interrupt the program's threads.
                signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            if self._previous_handle:
                self._previous_handle.join()
            while not self.is_stopping:
                gc_guard.reset_local_count()
                self._wait_unguarded(self._step())
        except Exception as error:
            errors.handle_error(error)
        finally:
            threads.set_internal(False)
            del _threads_by_ident[thread.get_ident()]
            gc_guard.release(self)

    def _wait_unguarded(self, seconds: float) -> None:
        # Passing arguments one by one would allocate a tuple.
        acquire, arguments = self._wake_lock.acquire, (True, seconds)
        gc_guard.release(self)
        if not self._wake_lock.locked():
            time.sleep(MIN_PAUSE_SECONDS)
            acquire(*arguments)
        elif not (self._wait and self._wait(seconds)):
            acquire(*arguments)
        gc_guard.acquire(self)


def sleep_unguarded(seconds: float) -> None:
    """Sleeps within a long step, which lets the program take the GIL and collect garbage."""
    worker = _threads_by_ident.get(thread.get_ident())
    if worker is None:
        time.sleep(seconds)
        return
    gc_guard.reset_local_count()
    gc_guard.release(worker)
    time.sleep(seconds)
    gc_guard.acquire(worker)
