cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing.counters cimport LiveCounter
from framemeter.recorder.tracing.sites cimport TracedSite
from framemeter.recorder.tracing.state cimport RecorderState
from framemeter.recorder.tracing.event_buffer cimport ThreadEventBuffer

cdef RecorderState state
cdef list _state_cache


@cython.final
cdef class CallSiteState:
    cdef public long long address, offset, call_count, initial_boundary_count
    cdef public object callee
    cdef readonly TracedSite site
    cdef readonly LiveCounter counter
    cdef readonly long long callee_code_address
    cdef readonly bint is_counted, only_counts, is_polymorphic, may_be_polymorphic, calls_profiler
    cdef public bint is_hooked
    cdef long long identity_address
    cdef object get_weight
    cdef dict resolved_callees

    cdef resolve_callee(self, object callee, object code, bint is_in_library_import)
    cdef _resolve_callee(self, object callee, object code, bint is_in_library_import)
    cdef count_call(self, ThreadEventBuffer buffer, long long key, object callee)
    cdef bint should_disable(self) noexcept


@cython.final
cdef class CodeState:
    cdef readonly long long address
    cdef readonly TracedSite site
    cdef readonly bint is_ignored
    cdef readonly dict call_sites
    cdef CallSiteState latest_call_site
    cdef object reference

    @cython.locals(call_site=CallSiteState)
    cdef CallSiteState get_call_site(self, long long offset)


@cython.locals(code_state=CodeState)
cpdef CodeState get_code_state(object code)
