cimport cython

from framemeter.graphics.gpu_work cimport count_primitives, hash_open_user_zones
from framemeter.graphics.opengl.state_tracker cimport ContextState, StateModel
from framemeter.instrumentation cimport native
from framemeter.instrumentation.trampolines cimport NativeFunction, CallObserver, NativeCounter

cdef int _MAX_CALLERS


cdef class ObserverPair(CallObserver):
    cdef CallObserver inner, outer

    cdef tuple before_call(self, tuple arguments)
    cdef void after_call(self, tuple arguments)


@cython.final
cdef class ContextTracker:
    cdef readonly StateModel model
    cdef public NativeFunction context_getter
    cdef public Py_ssize_t handle
    cdef public long long min_switch_ticks, last_call_tick
    cdef object on_switch

    cdef ContextState enter_call(self)


@cython.final
cdef class CallerStats:
    cdef readonly str gl_function
    cdef readonly object location, user_location
    cdef readonly long long call_count


@cython.final
cdef class CallerSampler:
    cdef readonly dict callers
    cdef public Py_ssize_t sample_interval, calls_until_sample

    @cython.locals(stats=CallerStats)
    cdef void add_call(self, str gl_function)

cdef long long _get_instruction_key(object frame)


@cython.final
cdef class WorkTracker:
    cdef readonly ContextTracker context
    cdef readonly CallerSampler redundant_callers
    cdef object begin_span, end_span
    cdef public bint skips_draws, shortens_draws, times_zones, has_unskippable_draws
    cdef public long long zone_hash, span_call_count, expected_call_count
    cdef public NativeCounter primitives, redundant_calls
    cdef public list batch_ends

    cdef void add_call_to_span(self)


cdef class ContextObserver(CallObserver):
    cdef WorkTracker tracker

    cdef tuple before_call(self, tuple arguments)


cdef class CallbackObserver(ContextObserver):
    cdef object callback

    cdef tuple before_call(self, tuple arguments)


cdef class StateObserver(ContextObserver):
    cdef readonly str name
    cdef object update_model, key
    cdef NativeCounter change_counter
    cdef public long long redundant_count

    cdef tuple before_call(self, tuple arguments)


cdef class WorkObserver(ContextObserver):
    cdef tuple before_call(self, tuple arguments)
    cdef void after_call(self, tuple arguments)


cdef class DrawObserver(WorkObserver):
    cdef int vertex_count_index, instance_count_index, draw_count_index

    @cython.locals(batch_ends=NativeCounter)
    cdef tuple before_call(self, tuple arguments)
    cdef tuple _shorten_draw(self, tuple arguments)


cdef class BeginObserver(DrawObserver):
    cdef tuple before_call(self, tuple arguments)
    cdef void after_call(self, tuple arguments)


cdef class DisplayListObserver(DrawObserver):
    cdef tuple before_call(self, tuple arguments)
