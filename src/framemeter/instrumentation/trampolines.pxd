cimport cython
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

from framemeter.instrumentation cimport native

ctypedef Py_ssize_t Word
ctypedef Word (*EightWordFunction)(Word, Word, Word, Word, Word, Word, Word, Word) noexcept nogil


cdef inline Word call_directly(
    size_t address, bint holds_gil, Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h
) noexcept:
    if holds_gil:
        return (<EightWordFunction>address)(a, b, c, d, e, f, g, h)
    with nogil:
        return (<EightWordFunction>address)(a, b, c, d, e, f, g, h)


@cython.final
cdef class NativeCounter:
    cdef public long long value


cdef extern from "trampolines.h":
    size_t fm_bind_counting_thunk(int index, size_t target, long long *count) noexcept
    size_t fm_bind_callback_thunk(
        int index, Word (*handler)(void *, Word *) noexcept nogil, void *trampoline
    ) noexcept


cdef inline size_t bind_counting_thunk(int index, size_t address, NativeCounter counter) noexcept:
    return fm_bind_counting_thunk(index, address, &counter.value)


cdef class NativeFunction:
    cdef readonly size_t address
    cdef bint holds_gil, is_direct
    cdef object ctypes_function

    cdef Word read_pointer(self)
    cpdef object call_target(self, tuple arguments)


cdef class CallObserver:
    cdef tuple before_call(self, tuple arguments)
    cdef void after_call(self, tuple arguments)


@cython.final
cdef class Trampoline(NativeFunction):
    cdef NativeCounter counter, previous_counter
    cdef CallObserver observer
    cdef readonly size_t entry_address
    cdef size_t callback_address
    cdef int counting_thunk_index
    cdef object callback
    cdef bytes argument_types

    cdef object handle_call(self, tuple arguments)


cdef inline Word handle_thunk_call(void *trampoline, Word *words) noexcept with gil:
    cdef Py_ssize_t index, count = len((<Trampoline>trampoline).argument_types)
    cdef const char *argument_types = (<Trampoline>trampoline).argument_types
    cdef tuple arguments = PyTuple_New(count)
    cdef object value
    for index in range(count):
        # The upper bits of a narrow argument's register are undefined.
        if argument_types[index] == b"u":
            value = <unsigned int>words[index]
        elif argument_types[index] == b"i":
            value = <int>words[index]
        elif argument_types[index] == b"b":
            value = <unsigned char>words[index]
        else:
            value = words[index]
        Py_INCREF(value)
        PyTuple_SET_ITEM(arguments, index, value)
    return (<Trampoline>trampoline).handle_call(arguments)


cdef inline size_t bind_callback_thunk(int index, Trampoline trampoline) noexcept:
    return fm_bind_callback_thunk(index, handle_thunk_call, <void *>trampoline)


cdef tuple _call_observer(CallObserver observer, tuple arguments)
