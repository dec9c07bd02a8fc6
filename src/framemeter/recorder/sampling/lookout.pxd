cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing.frames cimport LiveSeries
from framemeter.recorder.tracing.state cimport RecorderState

cdef extern from "pythread.h" nogil:
    void *PyThread_allocate_lock()
    int PyThread_acquire_lock_timed(void *lock, long long microseconds, int interruptible)
    void PyThread_release_lock(void *lock)

cdef RecorderState state
cdef double _LATE_INTERVAL_NS, _LATE_FACTOR, _LONG_STALL_NS, _MAX_SLEEP_NS, _MAX_DOZE_NS
cdef double _HITCH_FACTOR


@cython.final
cdef class Lookout:
    cdef public LiveSeries series
    cdef public long long woke, due
    cdef long long until, threads_made
    cdef void *alarm

    cpdef double hitch(self) noexcept nogil
    cpdef double stride(self) noexcept nogil
    cpdef double plan(self, long long woke, double delay) noexcept nogil
    @cython.locals(start=cython.longlong, woke=cython.longlong, left=double, calm=bint)
    cdef double look(self) noexcept nogil


cdef inline void *new_alarm() except NULL:
    cdef void *lock = PyThread_allocate_lock()
    if lock == NULL:
        raise MemoryError
    PyThread_acquire_lock_timed(lock, 0, 0)
    return lock


cdef inline void ring(void *alarm) noexcept:
    PyThread_acquire_lock_timed(alarm, 0, 0)  # only a held lock may be released
    PyThread_release_lock(alarm)


cdef inline void sleep_while_calm(Lookout lookout, double seconds) noexcept:
    with nogil:
        while seconds > 0:
            if PyThread_acquire_lock_timed(lookout.alarm, <long long>(seconds * 1e6) + 1, 0):
                break
            seconds = lookout.look()
