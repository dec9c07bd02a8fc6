"""Finds the ctypes functions through which a library calls OpenGL."""

import ctypes
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from framemeter.format.schema.graphics import GLImport
from framemeter.instrumentation import source_location
from framemeter.instrumentation.cpython_compat import bytecode
from framemeter.instrumentation.hook_list import HookList
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing.state import state

type FunctionListener = Callable[[str, Any], None]

CFunction: Any = ctypes._CFuncPtr  # type: ignore[attr-defined]


class CtypesBinding:
    """One module that links OpenGL functions. Its engine supplies the two library-specific steps.

    `wrap_linker(patcher, module, listener)` makes the module report each function that it links.
    `list_linked` yields the names and functions that are already linked. `is_low_level` is True if
    programs call these functions directly, and create their contexts with another library.
    """

    def __init__(
        self,
        module_name: str,
        wrap_linker: Callable[[Patcher, Any, FunctionListener], None],
        list_linked: Callable[[], Iterable[tuple[str, object]]],
        is_low_level: bool = False,
    ) -> None:
        self.module_name = module_name
        self.is_low_level = is_low_level
        self._wrap_linker = wrap_linker
        self._list_linked = list_linked
        # A recording and the GL filter start and stop in any order, so they share the wrappers.
        self._listeners: HookList[str, Any] = HookList()
        self._patcher = Patcher()

    def add_listener(self, listener: FunctionListener) -> Callable[[], None]:
        """Call `listener` for each linked function, now and later. Return the undo function."""
        if not self._listeners:
            self._wrap_linker(self._patcher, sys.modules[self.module_name], self._notify_listeners)
        hook = self._listeners.add(listener)
        for name, function in self._list_linked():
            if isinstance(function, CFunction):
                listener(name, function)

        def remove_listener() -> None:
            hook.remove()
            if not self._listeners:
                self._patcher.restore_all()

        return remove_listener

    def _notify_listeners(self, name: str, function: object) -> None:
        if isinstance(function, CFunction):
            self._listeners.call(name, function)


def list_gl_attributes(
    module_prefixes: tuple[str, ...], other_owners: Iterable[object] = ()
) -> Iterator[tuple[str, Any]]:
    """Yield the attributes named like OpenGL functions, of loaded modules and `other_owners`."""
    modules = [each for name, each in list(sys.modules.items()) if name.startswith(module_prefixes)]
    for owner in (*modules, *other_owners):
        for name, value in list(getattr(owner, "__dict__", {}).items()):
            if name.startswith("gl") and name[2:3].isupper():
                yield name, value


def record_import_location(package: str) -> None:
    """Record the line that is importing `package`, where its error checks can be turned off."""
    frame = source_location.find_user_frame(source_location.get_program_frame())
    if frame and bytecode.is_importing(frame):
        state.write_metadata(GLImport(package, *source_location.get_location(frame)))
