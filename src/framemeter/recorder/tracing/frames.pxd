cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing cimport threads
from framemeter.recorder.tracing.counters cimport LiveCounter
from framemeter.recorder.tracing.state cimport RecorderState
from framemeter.recorder.tracing.event_buffer cimport ThreadEventBuffer

cdef RecorderState state
cdef list _counters, _table, _periodic_hooks, _before_boundary_hooks, _after_frame_hooks
cdef object _thread_time_ns, _PER_FRAME
cdef bint _HAS_CPU_TIME
cdef double _HITCH_FACTOR
cdef long long _SKIP, _ITEM_BYTES, _MAX_FRAME_BYTES, HISTORY_BYTES


@cython.final
@cython.no_gc
cdef class FinishedFrame:
    cdef readonly long long series, index, thread, start, end, wait, present, overhead
    cdef readonly long long cpu_ns, budget_ns, size
    cdef readonly tuple counters
    cdef public list segments


@cython.final
cdef class LiveSeries:
    cdef readonly long long id, count, start, last_late_end_tick
    cdef readonly str name
    cdef readonly ThreadEventBuffer buffer
    cdef readonly double typical_frame_ticks, typical_work_ticks
    cdef readonly object recent
    cdef readonly list slowest
    cdef public long long requested_budget_ns
    cdef public bint has_explicit_boundaries
    cdef long long initial_wait_ticks, initial_present_ticks, initial_overhead_ticks, initial_cpu_ns, slowest_threshold_ticks, history_bytes
    cdef double *counter_sums
    cdef object _counter_sums_storage
    cdef object frames_with_zones

    @cython.locals(cpu_ns=cython.longlong)
    cpdef mark_boundary(self, ThreadEventBuffer buffer)
    @cython.locals(
        frame=FinishedFrame, wait=cython.longlong, present=cython.longlong, overhead=cython.longlong,
        elapsed_cpu_ns=cython.longlong,
    )
    cdef _end_frame(self, ThreadEventBuffer buffer, long long now_tick, long long cpu_ns)
    @cython.locals(counter=LiveCounter, other=LiveSeries)
    cdef tuple _take_counters(self)
    @cython.locals(oldest=FinishedFrame)
    cdef _add_to_history(self, FinishedFrame frame)


@cython.final
cdef class _PeriodicHook:
    cdef long long period, remaining_frames
    cdef object hook


@cython.locals(periodic_hook=_PeriodicHook)
cdef _run_boundary_hooks()


@cython.locals(frame=FinishedFrame, previous=FinishedFrame)
cpdef bytes pack_rows(list frames)
