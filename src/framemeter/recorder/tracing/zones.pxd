cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing cimport threads, event_buffer
from framemeter.recorder.tracing.sites cimport TracedSite
from framemeter.recorder.tracing.state cimport RecorderState

cdef RecorderState state
cdef Py_ssize_t MAX_DEPTH
cdef dict _zones
cdef list _zone_cache


@cython.final
@cython.no_gc
cdef class Zone:
    cdef readonly TracedSite site
    cdef public object given_name
    cdef long long key, stack_entry, unrecorded_count

    cdef _enter_slow_path(self)
    cdef _exit_slow_path(self)


cdef Zone _get_cached_zone(long long address)
