cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing.state cimport RecorderState

cdef RecorderState state


@cython.final
@cython.no_gc
cdef class TracedSite:
    cdef readonly unsigned int id
    cdef readonly object kind
    cdef readonly str name, file, function, category
    cdef readonly int line
    cdef readonly bint is_user_code, is_manual, is_recorded, is_muted, can_mute
    cdef public bint uses_fast_path, is_coroutine, counts_yields, is_called_by_user_code
    cdef public object hook
    cdef public TracedSite callee, alternate_site
    cdef public long long call_count, total_ticks, child_ticks, window_start_tick, flood_start_tick, flood_window_count
    cdef readonly long long stack_entry
    cdef bint was_slow

    cpdef update_flags(self)
    cdef bint evaluate_window(self, long long now_tick) except -1
