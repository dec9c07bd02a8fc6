cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject_TypeCheck, PyTypeObject

from framemeter.graphics.opengl.state_tracker cimport StateModel
from framemeter.instrumentation cimport native
from framemeter.instrumentation.trampolines cimport NativeFunction

cdef object _SIMPLE_TYPE, _POINTER_TYPE, _VOID_POINTER_TYPE, _REFERENCE_TYPE, _MODULES, _ALL_STATE
cdef int _WINDOW_CALLS


cdef inline bint has_type(object value, object expected_type) noexcept:
    return PyObject_TypeCheck(value, <PyTypeObject *>expected_type)


cdef inline Py_ssize_t read_first_word(object holder) except? -1:
    cdef Py_buffer view
    PyObject_GetBuffer(holder, &view, PyBUF_SIMPLE)
    cdef Py_ssize_t word = (<Py_ssize_t *>view.buf)[0]
    PyBuffer_Release(&view)
    return word


cdef bint _is_instance(object value, object expected_type) noexcept
cdef bint _is_pointer(object value) noexcept
cdef object _convert_to_number(object value)
cdef object _get_comparable_data(object data)


@cython.final
cdef class FilterState:
    cdef readonly StateModel model
    cdef object revalidate, end_window
    cdef public NativeFunction context_getter
    cdef public Py_ssize_t context_handle
    cdef public long long thread_token, module_count, max_gap_ticks, call_count, skipped_count
    cdef long long last_call_tick
    cdef readonly long long window_call_count, window_skipped_count, filter_ticks, passed_ticks
    cdef public bint is_trusted, is_in_primitive

    cpdef void invalidate_model(self)
    cdef bint can_filter(self, long long tick) except -1


@cython.final
cdef class PostCallHook:
    cdef FilterState state
    cdef readonly object original_call
    cdef object callback


@cython.final
cdef class NameInvalidator:
    cdef FilterState state
    cdef str object_kind
    cdef set confirmed_values

    cdef void invalidate_name(self, object name)


@cython.final
cdef class RedundantCallFilter:
    cdef FilterState state
    cdef readonly object original_call
    cdef object update_model, key, confirm_value
    cdef set confirmed_values
    cdef int argument_count, data_index

    @cython.locals(values=list, index=cython.int)
    cdef tuple normalize_arguments(self, tuple arguments)
