/* In C, because Cython would add its own line to the traceback of the function's exception. */
#include <Python.h>

/* Maps a function to (an unfiltered copy, the filter, the value that repeats the call). */
static PyObject *fm_filters;

static PyObject *fm_call_filtered(
    PyObject *function, PyObject *const *arguments, size_t count, PyObject *names
) {
    PyObject *entry = PyObject_GetItem(fm_filters, function), *result = NULL;
    PyThreadState *thread = PyThreadState_Get();
    if (!entry) return NULL;
    do {
        Py_XSETREF(result, PyObject_Vectorcall(
            PyTuple_GET_ITEM(entry, 0), arguments, count, names));
        if (!result) break;
        PyThreadState_EnterTracing(thread); /* hides the filter from debuggers */
        Py_SETREF(result, PyObject_CallOneArg(PyTuple_GET_ITEM(entry, 1), result));
        PyThreadState_LeaveTracing(thread);
    } while (result == PyTuple_GET_ITEM(entry, 2));
    Py_DECREF(entry);
    return result;
}

static inline int fm_start_filtering(PyObject *function, PyObject *filter, PyObject *repeat) {
    PyCFunctionObject *native = (PyCFunctionObject *)function;
    PyObject *entry;
    int status;
    /* The interpreter specializes calls with these flags, and then bypasses the slot. */
    if (native->m_ml->ml_flags & (METH_O | METH_FASTCALL)) return 0;
    if (!fm_filters && !(fm_filters = PyDict_New())) return -1;
    entry = Py_BuildValue("(NOO)",
        PyCFunction_NewEx(native->m_ml, native->m_self, native->m_module), filter, repeat);
    if (!entry) return -1;
    status = PyDict_SetItem(fm_filters, function, entry);
    Py_DECREF(entry);
    if (status < 0) return -1;
    native->vectorcall = fm_call_filtered;
    return 1;
}

static inline int fm_stop_filtering(PyObject *function) {
    PyObject *entry = PyDict_GetItem(fm_filters, function);
    if (!entry) return 0;
    ((PyCFunctionObject *)function)->vectorcall =
        ((PyCFunctionObject *)PyTuple_GET_ITEM(entry, 0))->vectorcall;
    return PyDict_DelItem(fm_filters, function);
}
