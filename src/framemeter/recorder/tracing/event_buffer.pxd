cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing.counters cimport LiveCounter
from framemeter.recorder.tracing.sites cimport TracedSite
from framemeter.recorder.tracing.state cimport RecorderState

cdef RecorderState state
cdef long long ENTER, RESUME, EXIT, SKIP, OPERAND_MASK, RECORDED_MASK
cdef long long NO_STATISTICS_FLAG, FAST_PATH_FLAG, CACHE_SLOTS
cdef list SITES
cdef long long *FAST_PATH_ENTRIES
cdef long long *_site_cache
cdef long long WINDOW_CALLS, MAX_DELTA


@cython.final
@cython.no_gc
cdef class Segment:
    cdef readonly long long thread, start, end, count, size
    cdef readonly bytes stack, deltas, codes
    cdef readonly tuple texts


@cython.final
@cython.no_gc
cdef class ThreadEventBuffer:
    # The fields that every event uses come first, so that they share cache lines.
    cdef public long long token, callee_code_address
    cdef readonly Py_ssize_t depth, event_count
    cdef public Py_ssize_t flush_threshold, import_depth
    cdef Py_ssize_t depth_limit
    cdef readonly long long last_tick
    cdef long long *keys
    cdef long long *start_ticks
    cdef long long *entries
    cdef long long *child_ticks
    cdef unsigned int *deltas
    cdef unsigned int *codes
    cdef public bint is_internal
    cdef public LiveCounter yield_counter

    cdef readonly long long id, start_tick, generation
    cdef public unsigned long ident
    cdef public long long yield_counter_key, wait_ticks, present_ticks, overhead_ticks
    cdef public TracedSite caller_site
    cdef public list frame_segments
    cdef public long long frame_bytes
    cdef list _stack_columns, _event_columns
    cdef Py_ssize_t capacity, allocated_capacity
    cdef bytes stack
    cdef list texts
    cdef long long text_bytes

    cpdef long long write_event(self, unsigned int code)
    cdef inline long long _append_event(self, unsigned int code, long long now_tick) noexcept
    cdef inline void _push_entry(self, long long key, long long entry, long long now_tick) noexcept
    cdef inline bint _try_open(self, long long key, long long entry, bint is_function) noexcept
    cdef inline bint _try_close(self, long long key) noexcept
    @cython.locals(site=TracedSite)
    cdef bint _try_close_counted(self, Py_ssize_t top) noexcept
    cdef inline long long _update_statistics(self, TracedSite site, Py_ssize_t top, long long start) noexcept
    cpdef write_text(self, unsigned int code, str text)
    cpdef push_zone(self, long long key, long long entry)
    cpdef enter_zone(self, TracedSite site, long long key, bint is_resumed=*)
    @cython.locals(site=TracedSite)
    cpdef TracedSite get_site(self, Py_ssize_t index)
    cpdef pop_zone(self)
    @cython.locals(site=TracedSite)
    cpdef long long finish_zone(self)
    cpdef Py_ssize_t find_zone(self, long long key) noexcept
    cpdef long long get_start_tick(self, Py_ssize_t index) noexcept
    cpdef flush_segment(self)
    cdef _enqueue_segment(self)
    cdef Segment _copy_segment(self, Py_ssize_t count, long long end)


cdef ThreadEventBuffer _latest_buffer

@cython.locals(buffer=ThreadEventBuffer)
cpdef long long write_segment(
    long long thread_id, long long start_tick, list ticks, list codes, list texts
)
cpdef ThreadEventBuffer get_latest_buffer()
cpdef cache_site(long long address, long long site_id)
cdef bint try_open_function(long long address) noexcept
cdef bint try_open_zone(long long key, long long entry) noexcept
cdef bint try_close_zone(long long key) noexcept
