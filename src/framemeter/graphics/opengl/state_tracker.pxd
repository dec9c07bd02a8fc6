cimport cython

from framemeter.instrumentation cimport native

cdef frozenset _PER_UNIT


cdef inline bytes copy_bytes(Py_ssize_t address, Py_ssize_t size):
    return (<char *>address)[:size]

cdef Py_ssize_t _MIN_PAGE_BYTES, _MAX_ARRAY_ITEMS

cdef object _read_array(size_t address, Py_ssize_t count, Py_ssize_t item_size)


@cython.final
@cython.no_gc
cdef class StateSlot:
    cdef int reason
    cdef object value, value_at_last_draw
    cdef bint is_changed


@cython.final
cdef class GLObject:
    cdef dict slots, array_lengths
    cdef ContextState owner


@cython.final
cdef class ContextState:
    cdef dict groups, vertex_arrays
    cdef long long unit, program, vertex_array
    cdef readonly bint is_compiling_list
    cdef list changed_slots
    cdef int reason
    cdef public bint has_drawn


@cython.final
cdef class StateModel:
    cdef public ContextState context
    cdef readonly dict objects

    @cython.locals(slot=StateSlot)
    cpdef int end_batch(self)
    cpdef void mark_change(self, int reason)
    @cython.locals(slot=StateSlot)
    cpdef bint is_bound(self, object target)
    @cython.locals(slot=StateSlot)
    cdef bint _set_slot(self, dict slots, object key, object value, int reason)
    cdef dict _get_group(self, str name)
    @cython.locals(objects_by_name=dict)
    cdef GLObject _get_object(self, str kind, object name)
    cdef bint _bind_object(self, str kind, object slot_key, object name, int reason)
    @cython.locals(target=cython.longlong)
    cpdef bint bind_texture(self, object key, tuple arguments)
    cdef GLObject _get_vertex_array(self, object name)
    @cython.locals(source=StateSlot)
    cpdef bint set_attribute(self, tuple key, tuple arguments)
    @cython.locals(count=cython.long)
    cpdef bint set_uniform(self, tuple key, tuple arguments)
    @cython.locals(source=StateSlot)
    cpdef void delete_object(self, str kind, object name)
    @cython.locals(gl_object=GLObject, array=GLObject)
    cpdef bint invalidate_state(self, tuple key, tuple arguments)


cdef void _invalidate_overlaps(GLObject program, long location, long count)
