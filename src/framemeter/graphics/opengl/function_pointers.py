"""Points a library's OpenGL function pointers at trampolines, whose observers are replaceable.

Each driver function has one trampoline. A pointer holds it only while the function has a counter
or an enabled observer. Otherwise the pointer holds the driver's address, and a call costs nothing.
"""

import ctypes
import functools
from collections.abc import Callable, Hashable, Mapping

from framemeter.graphics.opengl.call_observers import ObserverPair
from framemeter.graphics.opengl.function_table import STATE_FUNCTIONS
from framemeter.instrumentation.patcher import Patcher
from framemeter.instrumentation.trampolines import CallObserver, NativeCounter, Trampoline

_SLOW_STATE_FUNCTIONS = ("glLinkProgram", "glProgramBinary", "glBindFramebuffer")

# Every address at which a trampoline has been callable.
_entry_addresses: set[int] = set()


def is_trampoline(address: int) -> bool:
    return address in _entry_addresses


@functools.cache
def _get_trampoline(address: int, signature: str, holds_gil: bool, key: Hashable) -> Trampoline:
    """Trampolines last as long as the process, so later recordings reuse them, by `key`."""
    return Trampoline(address, signature, holds_gil)


class _HookedFunction:
    """One driver function in one recording, and the pointers through which it is called."""

    def __init__(self, trampoline: Trampoline, counter: NativeCounter | None) -> None:
        self.trampoline = trampoline
        self.counter = counter
        self.observers: list[CallObserver] = []  # innermost first
        self.target = trampoline.address  # the address that the pointers hold
        # By the pointer's address, with the object that keeps its memory alive.
        self.pointers: dict[int, tuple[ctypes.c_size_t, object]] = {}

    def update_pointers(self) -> None:
        trampoline, previous_target = self.trampoline, self.target
        observer = functools.reduce(ObserverPair, self.observers) if self.observers else None
        trampoline.set_handlers(self.counter, observer)
        self.target = trampoline.address
        if observer or self.counter:
            self.target = trampoline.entry_address
            _entry_addresses.add(self.target)
        # A sampled frame switches hundreds of pointers many times, so each switch is a plain store
        # and not a patch of its own. A pointer that the library has reloaded is left alone.
        for pointer, _ in self.pointers.values():
            if pointer.value == previous_target:
                pointer.value = self.target


class ObserverGroup:
    """The observers of a set of functions, which are enabled and disabled together."""

    def __init__(
        self, signatures: Mapping[str, str], create_observer: Callable[[str], CallObserver | None]
    ) -> None:
        self.signatures = signatures
        self.members: list[tuple[_HookedFunction, CallObserver]] = []
        self._get_observer = functools.cache(create_observer)
        self._is_enabled = False

    def set_enabled(self, is_enabled: bool) -> None:
        if is_enabled != self._is_enabled:
            self._is_enabled = is_enabled
            for function, observer in self.members:
                if is_enabled:
                    function.observers.append(observer)
                else:
                    function.observers.remove(observer)
                function.update_pointers()

    def add_function(self, name: str, function: _HookedFunction) -> None:
        if name in self.signatures and (observer := self._get_observer(name)):
            self.members.append((function, observer))
            if self._is_enabled:
                function.observers.append(observer)


class FunctionPointers:
    """`get_counter` returns the counter of the calls of a function, by its name, or None."""

    def __init__(
        self, patcher: Patcher, get_counter: Callable[[str], NativeCounter | None]
    ) -> None:
        # Of every function that some group observes, by name.
        self.signatures: dict[str, str] = {}
        self._get_counter = get_counter
        self._groups: list[ObserverGroup] = []
        self._permanent_groups: list[ObserverGroup] = []
        self._functions: dict[Trampoline, _HookedFunction] = {}
        patcher.add_cleanup(self._restore_pointers)

    def add_group(
        self,
        signatures: Mapping[str, str],
        create_observer: Callable[[str], CallObserver | None],
        is_permanent: bool = False,
    ) -> ObserverGroup:
        """Return a group for the pointers hooked from now on. It starts enabled if permanent."""
        self.signatures |= signatures
        self._groups.append(group := ObserverGroup(signatures, create_observer))
        if is_permanent:
            self._permanent_groups.append(group)
            group.set_enabled(True)
        return group

    def hook_pointer(
        self, name: str, pointer_address: int, owner: object, holds_gil: bool = False
    ) -> None:
        """Hook the pointer to the function `name`. `owner` keeps the pointer's memory alive."""
        pointer = ctypes.c_size_t.from_address(pointer_address)
        if function := self._get_function(name, pointer.value, holds_gil, can_switch=True):
            function.pointers[pointer_address] = (pointer, owner)
            pointer.value = function.target

    def get_call_address(self, name: str, address: int) -> int:
        """Return the substitute for `address`, for a library whose pointers cannot be reached.

        The library keeps the result, so only permanent groups apply. Any other group would see
        just the functions that were resolved while it was enabled.
        """
        function = self._get_function(name, address, False, can_switch=False)
        return function.target if function else address

    def _get_function(
        self, name: str, address: int, holds_gil: bool, can_switch: bool
    ) -> _HookedFunction | None:
        if name not in self.signatures or not address or is_trampoline(address):
            return None
        # Setting state is quicker than releasing the GIL and acquiring it again.
        holds_gil = holds_gil or (name in STATE_FUNCTIONS and name not in _SLOW_STATE_FUNCTIONS)
        trampoline = _get_trampoline(address, self.signatures[name], holds_gil, (name, can_switch))
        if trampoline not in self._functions:
            function = _HookedFunction(trampoline, self._get_counter(name))
            for group in self._groups if can_switch else self._permanent_groups:
                group.add_function(name, function)
            function.update_pointers()
            self._functions[trampoline] = function
        return self._functions[trampoline]

    def _restore_pointers(self) -> None:
        for group in self._groups:
            group.members.clear()
        for function in self._functions.values():
            function.counter, function.observers = None, []
            function.update_pointers()
        self._functions.clear()
