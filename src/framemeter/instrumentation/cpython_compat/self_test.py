"""Lists the features that this interpreter does not support."""

import _thread
import sys

from framemeter.instrumentation import cpython_compat
from framemeter.instrumentation.cpython_compat import (
    bytecode,
    gc_state,
    method_definitions,
    stacks,
    value_stack,
)


def list_disabled_features() -> list[str]:
    """Returns a description of each disabled feature. On a known Python there is none."""
    threading = sys.modules.get("threading")
    is_supported_by_feature = {
        "reading call arguments (limiter rates, blits counts, Pyxel frames, most findings)": (
            value_stack.IS_SUPPORTED
        ),
        "low-overhead blit counting": method_definitions.IS_SUPPORTED,
        "bytecode analysis (loop findings, presents called through a variable)": (
            bytecode.IS_SUPPORTED
        ),
        "import tracking (engines imported after the start, import zones)": (
            cpython_compat.find_import_function() is not None
        ),
        "stack sampling": stacks.IS_SUPPORTED,
        "keeping garbage collections off the recorder's threads": gc_state.IS_SUPPORTED,
        "thread naming": (
            cpython_compat.get_main_thread_ident(_thread) is not None
            and (threading is None or hasattr(threading, "_active"))
        ),
    }
    return [
        feature for feature, is_supported in is_supported_by_feature.items() if not is_supported
    ]
