cimport cython

from framemeter.instrumentation cimport native
from framemeter.recorder.tracing cimport event_buffer
from framemeter.recorder.tracing.event_buffer cimport ThreadEventBuffer

@cython.locals(buffer=ThreadEventBuffer)
cpdef ThreadEventBuffer get_current_buffer()
cdef ThreadEventBuffer _switch_buffer(unsigned long ident)
