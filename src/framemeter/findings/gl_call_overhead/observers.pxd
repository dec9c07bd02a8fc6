cimport cython

from framemeter.graphics.opengl.call_observers cimport CallerSampler, ContextTracker
from framemeter.instrumentation cimport native
from framemeter.instrumentation.trampolines cimport CallObserver, NativeCounter


@cython.final
cdef class TimedErrorCheck:
    cdef readonly object original_check
    cdef NativeCounter call_counter, tick_counter


@cython.final
cdef class RedundancyTracker:
    cdef readonly ContextTracker context
    cdef readonly CallerSampler callers
    cdef long long max_gap_ticks
    cdef long long preemption_ticks, thread_token
    cdef readonly long long call_count, redundant_count, decision_ticks, redundant_driver_ticks
    cdef readonly bint has_several_threads

    cdef long long measure_since(self, long long start_tick) noexcept


cdef class RedundancyObserver(CallObserver):
    cdef RedundancyTracker tracker
    cdef object update_model, key
    cdef long long driver_start_tick

    @cython.locals(start_tick=cython.longlong, is_redundant=bint)
    cdef tuple before_call(self, tuple arguments)
    cdef void after_call(self, tuple arguments)
