cimport cython

cdef long long HELD_COUNT, MAX_UNCOUNTED_ALLOCATIONS


@cython.final
cdef class CollectionGuard:
    cdef object _young_generation
    cdef set _holders
    cdef long long _saved_count

    # A call through Python would allocate a bound method before the count is held.
    cpdef reapply_hold(self)
