cimport cython

from framemeter.instrumentation cimport native


@cython.final
cdef class RecorderState:
    cdef public bint is_counting, is_tracing, auto, all_calls, in_idle_collection
    cdef public double ticks_per_ns
    cdef public long long created_thread_count, boundary_count, flush_due_tick, budget_ns, fixed_budget_ns
    cdef public long long queued_bytes, dequeued_bytes, dropped_events, dropped_frames
    cdef public object queue, metadata, wake_writer, anonymizer, source_file_listener
    cdef public dict usage_error_counts

    cpdef bint try_enqueue(self, object item, long long size) except -1
    cpdef long long convert_to_ticks(self, double ns) noexcept
