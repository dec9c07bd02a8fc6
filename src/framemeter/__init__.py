"""framemeter, the frame profiler for real-time Python.

Importing it starts nothing. The recorder loads at the first use of `zone`, `count`, `gauge`,
`info` or `frame`, so reading a capture never loads it.
PYTEST_DONT_REWRITE, or pytest warns when it finds this plugin's package already imported.
"""

import sys as _sys

from framemeter import api as _api
from framemeter.api import load, meter, record, set_level, show_overlay, snapshot, start, stop
from framemeter.instrumentation import cpython_compat as _compat

__all__ = [
    "count",
    "frame",
    "gauge",
    "info",
    "load",
    "meter",
    "record",
    "set_level",
    "show_overlay",
    "snapshot",
    "start",
    "stop",
    "zone",
]

if not _compat.is_main_interpreter():
    # A Cython module loads into only one interpreter of a process.
    _compat.ignore_extension_modules(__path__[0])

_LAZY_NAMES = ("count", "frame", "gauge", "info", "zone")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.recorder.tracing.counters import count, gauge
    from framemeter.recorder.tracing.frames import frame
    from framemeter.recorder.tracing.zones import info, zone
else:

    def __getattr__(name):
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name)
        if _try_load_recorder():
            return globals()[name]

        def call_if_loaded(*arguments, **keywords):
            if _try_load_recorder():
                return globals()[name](*arguments, **keywords)
            if name == "zone":
                return arguments[0] if callable(arguments[0]) else _InactiveZone()

        return call_if_loaded

    def __dir__():
        return sorted({*globals(), *__all__})


def _try_load_recorder() -> bool:
    """Defines the `_LAZY_NAMES`. Returns False if the recorder cannot be imported just now.

    That happens in a signal handler or finalizer that interrupted an import, and during shutdown.
    Nothing is being recorded then, since a recording has loaded the recorder already.
    """
    try:
        from framemeter.recorder.tracing.counters import count, gauge
        from framemeter.recorder.tracing.frames import frame
        from framemeter.recorder.tracing.zones import info, zone
    except (ImportError, AttributeError):  # fmt: skip
        packages = {__name__, *_sys.stdlib_module_names}
        names = [name for name in _sys.modules.copy() if name.partition(".")[0] in packages]
        if _sys.is_finalizing() or any(map(_compat.is_module_initializing, names)):
            return False
        raise
    for name, function in zip(_LAZY_NAMES, (count, frame, gauge, info, zone), strict=True):
        globals().setdefault(name, function)
    _api.pin_loaded_modules()
    # CPython does not specialize attribute loads on a module that has `__getattr__`. Without the
    # GIL it stays, because another thread may have missed a name and be about to look for it.
    if not _compat.FREE_THREADED:
        globals().pop("__getattr__", None)
    return True


class _InactiveZone:
    """The result of `zone` while the recorder cannot be imported."""

    def __enter__(self) -> _InactiveZone:
        return self

    def __exit__(self, *exception_info: object) -> None:
        pass

    def __call__(self, function: object) -> object:
        return function

    accumulate = __enter__
