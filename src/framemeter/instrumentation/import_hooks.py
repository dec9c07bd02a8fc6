"""Runs a hook after the program imports a module.

The profiler never imports the module itself, since an early import can change how a game behaves.
"""

import sys
from collections.abc import Callable

from framemeter.instrumentation import cpython_compat, errors
from framemeter.instrumentation.hook_list import HookList

_pending_hooks: dict[str, HookList[str]] = {}


def when_imported(module_name: str, hook: Callable[[str], None]) -> None:
    """Calls `hook(module_name)` once: now if the module is loaded, or else after its import.

    If `hook` raises, a warning names the package as unsupported, and the program continues.
    """

    def call_hook(module_name: str) -> None:
        try:
            hook(module_name)
        except Exception as error:
            errors.warn_unsupported_version(module_name.partition(".")[0], error)

    _pending_hooks.setdefault(module_name, HookList()).add(call_hook)
    if sys.modules.get(module_name) and not cpython_compat.is_module_initializing(module_name):
        run_hooks(module_name)


def run_hooks(module_name: str) -> None:
    """Calls the hooks of a module whose import has just finished."""
    if hooks := _pending_hooks.pop(module_name, None):
        hooks.call(module_name)


def clear_hooks() -> None:
    _pending_hooks.clear()
