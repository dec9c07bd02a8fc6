"""Private instances of `_thread` and `time`, which gevent, eventlet and mocks have not patched."""

from framemeter.instrumentation.cpython_compat import load_builtin_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    import _thread as thread
    import time
else:
    thread, time = load_builtin_module("_thread"), load_builtin_module("time")

__all__ = ["thread", "time"]
