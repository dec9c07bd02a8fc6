cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing cimport call_site_cache, threads, event_buffer
from framemeter.recorder.tracing.call_site_cache cimport CallSiteState, CodeState
from framemeter.recorder.tracing.sites cimport TracedSite
from framemeter.recorder.tracing.state cimport RecorderState
from framemeter.recorder.tracing.event_buffer cimport ThreadEventBuffer

cdef long long MAX_SITES
cdef RecorderState state
cdef object DISABLE
cdef tuple _ASYNCHRONOUS_ERRORS

cdef CallSiteState _counting_call_site

@cython.locals(address=cython.longlong, is_counting_yields=bint)
cpdef on_native_return(object code, long long offset, object callee, object first_argument)
@cython.locals(call_site=CallSiteState)
cpdef on_call(object code, long long offset, object callee, object first_argument)
cpdef _enter_function(object code, bint is_resumed)
cdef _enter_hooked_call(
    ThreadEventBuffer buffer, TracedSite site, long long key, object callee, object first_argument
)
cpdef _exit_function(object code, bint failed, bint is_awaiting)
@cython.locals(site=TracedSite)
cdef _close_zone(ThreadEventBuffer buffer, Py_ssize_t index, bint failed)
@cython.locals(key=cython.longlong)
cpdef _exit_native_call(object code, long long offset, bint failed)
