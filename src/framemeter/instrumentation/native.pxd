from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer

cdef extern from "native.h":
    const bint COMPILED "1"
    long long read_ticks "fm_read_ticks"() noexcept nogil
    const char *get_clock_name "fm_get_clock_name"() noexcept
    long long truncate_to_int "(long long)"(double value) noexcept nogil
    long long get_address "fm_get_address"(object value) noexcept
    long long get_thread_token "fm_get_thread_token"() noexcept
    unsigned long get_thread_ident "PyThread_get_thread_ident"() noexcept
    bint is_near_recursion_limit "fm_is_near_recursion_limit"() noexcept
    object call_with_headroom "fm_call_with_headroom"(object function, tuple arguments)


cdef inline void *_get_buffer_start(object buffer) except NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(buffer, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)
    return view.buf


cdef inline long long *view_as_int64(object buffer) except NULL:
    return <long long *>_get_buffer_start(buffer)


cdef inline unsigned int *view_as_uint32(object buffer) except NULL:
    return <unsigned int *>_get_buffer_start(buffer)


cdef inline double *view_as_double(object buffer) except NULL:
    return <double *>_get_buffer_start(buffer)


cdef inline bytes pack_int64(long long *values, Py_ssize_t start, Py_ssize_t end):
    return (<char *>(values + start))[: 8 * (end - start)]


cdef inline bytes pack_uint32(unsigned int *values, Py_ssize_t count):
    return (<char *>values)[: 4 * count]
