cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing cimport threads
from framemeter.recorder.tracing.frames cimport LiveSeries
from framemeter.recorder.tracing.sites cimport TracedSite
from framemeter.recorder.tracing.state cimport RecorderState
from framemeter.recorder.tracing.event_buffer cimport ThreadEventBuffer

cdef RecorderState state
cdef LiveSeries main_series
cdef object _WAIT


@cython.final
cdef class MainLoopState:
    cdef public bint has_ticked, has_rate_limit
    cdef public long long present_count, presents_per_tick, last_limited_frame, next_rate_read_frame, budget_ns
    cdef public TracedSite limiter_site

    cpdef record_tick(self)
    cpdef bint count_present(self) except -1


cdef MainLoopState _loop
cdef list _before_present_hooks, _after_present_hooks

cdef _request_budget(long long budget_ns)
cpdef _flush_while_idle()
