cimport cython

from framemeter.graphics.gpu_work cimport count_primitives
from framemeter.graphics.opengl.state_tracker cimport StateModel
from framemeter.instrumentation cimport native
from framemeter.instrumentation.trampolines cimport CallObserver

cdef int _SAMPLED_DRAWS, _MAX_STATE_CALLS, _MAX_STATE_SWITCHES, _MAX_INSTRUCTIONS
cdef object _DRAW, _SET_STATE


@cython.final
cdef class LineCallStats:
    cdef readonly object kind, code
    cdef readonly int line
    cdef bint is_deferred
    cdef readonly dict callee_names
    cdef readonly list batch_end_counts
    cdef public long long call_count, driver_ticks, size, finish_ticks


@cython.final
cdef class LineCallTable:
    cdef readonly StateModel model
    cdef readonly dict stats_by_line
    cdef dict stats_by_instruction
    cdef public set deferred_lines
    cdef public long long overhead_ticks
    cdef object on_state_switch
    cdef bint observes_state
    cdef int observed_draw_count, state_call_count, state_switch_count

    cpdef void set_state_observed(self, bint is_requested)
    @cython.locals(stats=LineCallStats)
    cpdef LineCallStats add_call(self, object kind)
    cpdef LineCallStats add_draw(self, long long primitive_count)


cdef class TimingObserver(CallObserver):
    cdef LineCallTable table
    cdef LineCallStats open_stats
    cdef long long start_tick

    cdef void start_timing(self, LineCallStats stats)
    cdef void after_call(self, tuple arguments)


cdef class DrawSampleObserver(TimingObserver):
    cdef int vertex_count_index, instance_count_index, default_primitive_count

    @cython.locals(primitive_count=cython.longlong, entry_tick=cython.longlong)
    cdef tuple before_call(self, tuple arguments)


cdef class StateSampleObserver(CallObserver):
    cdef LineCallTable table
    cdef object update_model, key

    @cython.locals(entry_tick=cython.longlong)
    cdef tuple before_call(self, tuple arguments)


cdef class TransferObserver(TimingObserver):
    cdef object add_call

    cdef tuple before_call(self, tuple arguments)


cdef class ResultObserver(CallObserver):
    cdef object callback

    cdef void after_call(self, tuple arguments)
