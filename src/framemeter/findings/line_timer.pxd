cimport cython

from framemeter.instrumentation cimport native

cdef int _MAX_UNTIMED_RUNS


@cython.final
cdef class LineTiming:
    cdef bint is_target, is_setup, follows_timed_line
    cdef long long run_count
    cdef readonly long long ticks, ticks_with_setup


@cython.final
cdef class TimedCode:
    cdef readonly object code
    cdef public bint is_inspected
    cdef dict lines
    cdef LineTiming running_line
    cdef long long start_tick


@cython.final
cdef class LineTimer:
    cdef object client, forward_return
    cdef dict timed_code
    cdef long long pending_setup_ticks

    @cython.locals(timed=TimedCode)
    cpdef LineTiming get_timing(self, object code, object line_number)
    @cython.locals(timed=TimedCode)
    cdef object start_line(self, object code, object line_number, long long tick)
    @cython.locals(timed=TimedCode)
    cdef TimedCode leave_code(self, object code, long long tick)
    @cython.locals(timing=LineTiming, elapsed_ticks=cython.longlong, setup_ticks=cython.longlong)
    cdef void end_line(self, TimedCode timed, long long tick)
