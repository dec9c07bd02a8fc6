"""Gives each thread its event buffer, and tracks the thread's name and CPU time."""

import itertools
import sys

from framemeter.instrumentation import cpython_compat, native
from framemeter.instrumentation.unpatched import thread as _thread
from framemeter.instrumentation.unpatched import time
from framemeter.recorder.tracing import deferred_imports, event_buffer
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.state import reset_hooks, state

_local = _thread._local()
_thread_ids = itertools.count(1)
_internal_idents: set[int] = set()

running_threads: dict[int, TracedThread] = {}


class TracedThread:
    def __init__(self, buffer: ThreadEventBuffer) -> None:
        self.buffer = buffer
        self.ident = buffer.ident
        self.name = ""
        self.state_address = deferred_imports.c_api.get_thread_state()
        self.final_cpu_ns: int | None = None
        self._cpu_clock: int | None = None
        if sys.platform == "linux":
            self._cpu_clock = time.pthread_getcpuclockid(self.ident)
        self.update_name()

    def update_name(self) -> None:
        listed_name = cpython_compat.get_thread_name(self.ident)
        if listed_name is None and not self.name:
            listed_name = cpython_compat.get_starting_thread_name()
        if self.buffer.is_internal:
            name = "framemeter"
        elif listed_name is not None:
            name = listed_name
        elif self.ident == cpython_compat.get_main_thread_ident(_thread):
            name = "MainThread"
        else:
            name = self.name or f"thread {self.buffer.id}"
        if name != self.name:
            self.name = name
            state.write_metadata(deferred_imports.schema.ThreadRecord(self.buffer.id, name[:256]))

    def read_cpu_ns(self) -> int | None:
        """Returns the thread's CPU time, or None where another thread cannot read it."""
        if sys.platform == "linux" and self._cpu_clock is not None and self.final_cpu_ns is None:
            try:
                return time.clock_gettime_ns(self._cpu_clock)
            except OSError:
                pass
        return self.final_cpu_ns


class _ThreadExitFinalizer:
    """Flushes a thread's buffer when the thread exits and its thread-local storage is cleared."""

    def __init__(self, thread: TracedThread) -> None:
        self.thread = thread

    def __del__(self) -> None:
        thread = self.thread
        # After a fork or at shutdown, another thread clears this one's storage.
        if running_threads is None or running_threads.get(thread.ident) is not thread:
            return
        if thread.ident == native.get_thread_ident():
            thread.final_cpu_ns = time.thread_time_ns()
            thread.buffer.suspend_zones(0)
            thread.buffer.flush_segment()
            thread.buffer.token = 0  # the system will reuse the token
            del running_threads[thread.ident]


def get_current_buffer() -> ThreadEventBuffer:
    buffer = event_buffer.get_latest_buffer()
    if buffer.token == native.get_thread_token():
        return buffer
    return _switch_buffer(native.get_thread_ident())


def is_zone_open(key: int) -> bool:
    """Whether any thread has a zone with `key` open, and so still needs its exit event."""
    return any([thread.buffer.find_zone(key) for thread in list(running_threads.values())])


def _switch_buffer(ident: int) -> ThreadEventBuffer:
    thread = running_threads.get(ident)
    if thread is None:
        buffer = ThreadEventBuffer(next(_thread_ids), ident)
        if sys.is_finalizing():
            return buffer  # nothing is recorded any more, and `Thread` could not import
        buffer.is_internal = ident in _internal_idents
        thread = running_threads[ident] = TracedThread(buffer)
        state.created_thread_count += 1
        _local.exit_finalizer = _ThreadExitFinalizer(thread)
    event_buffer.set_latest_buffer(thread.buffer)
    return thread.buffer


def set_internal(is_internal: bool) -> None:
    """Sets whether the calling thread is a recorder thread, whose calls are not recorded."""
    if is_internal:
        _internal_idents.add(native.get_thread_ident())
        if thread := running_threads.get(native.get_thread_ident()):
            thread.buffer.is_internal = True
            thread.update_name()
    else:
        _internal_idents.discard(native.get_thread_ident())
        vars(_local).clear()  # the exit finalizer must run while collections are deferred


def clear_threads() -> None:
    global _thread_ids, _local
    running_threads.clear()
    # Otherwise the exit finalizers would run at shutdown, under a partly finalized debugger.
    _local = _thread._local()
    _internal_idents.clear()
    event_buffer.set_latest_buffer(event_buffer.NULL_BUFFER)
    event_buffer.clear_site_cache()
    _thread_ids = itertools.count(1)


reset_hooks.add(clear_threads)
