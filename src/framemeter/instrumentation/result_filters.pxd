from framemeter.instrumentation cimport native

cdef extern from "result_filters.h":
    int start_filtering "fm_start_filtering"(object function, object filter, object repeat) except -1
    int stop_filtering "fm_stop_filtering"(object function) except -1
