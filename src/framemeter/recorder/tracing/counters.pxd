cimport cython

from framemeter.recorder.tracing.state cimport RecorderState

cdef RecorderState state
cdef dict _counters_by_name
cdef bint FREE_THREADED


@cython.final
@cython.no_gc
cdef class LiveCounter:
    cdef readonly str name
    cdef readonly object kind
    cdef public double value
    cdef public bint needs_tracing
    cdef public object native_counter

    cpdef double take_value(self)


cdef object PER_FRAME, RUNNING, GAUGE

@cython.locals(counter=LiveCounter, amount=double)
cdef _update_counter(object name, object kind, object value)
