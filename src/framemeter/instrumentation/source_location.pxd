cdef dict _is_user_code_by_file

cpdef bint is_user_code(object filename) except -1
cpdef bint is_profiler_code(object filename) except -1
