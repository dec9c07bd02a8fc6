cimport cython

from framemeter.recorder.tracing cimport threads
from framemeter.recorder.tracing.sites cimport TracedSite

cdef long long _OPERAND_MASK
cdef object _NATIVE
cdef dict _VERTEX_COUNTS

@cython.locals(site=TracedSite)
cpdef list list_open_user_zones()
@cython.locals(site=TracedSite, result=cython.longlong)
cpdef long long hash_open_user_zones()
cpdef long long count_primitives(object mode, long long vertex_count)
