"""Trampolines: C functions that replace a driver's function, observe each call, and forward it.

An engine calls its driver through function pointers. With a trampoline's address in such a pointer,
every call is observed with the raw numbers that the driver receives, whether the caller is Python
or C.
"""

import ctypes

from framemeter.instrumentation import errors, native
from framemeter.instrumentation.cpython_compat import c_api

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A signature has one letter for the result type, and then one for each argument type.
_C_TYPES: dict[str, Any] = {
    "v": None,
    "b": ctypes.c_ubyte,
    "i": ctypes.c_int,
    "u": ctypes.c_uint,
    "p": ctypes.c_ssize_t,  # a pointer, a size or an offset
    "f": ctypes.c_float,
    "d": ctypes.c_double,
}
PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
# On 64-bit systems a function of up to eight integers can be called as one of exactly eight.
_CAN_CALL_DIRECTLY = native.COMPILED and ctypes.sizeof(ctypes.c_void_p) == 8
_MAX_DIRECT_ARGUMENTS = 8
# The indices of the unused thunks of trampolines.h.
_free_counting_thunks = list(range(128))
_free_callback_thunks = list(range(1024))

# An exception such as KeyboardInterrupt, which cannot propagate through a trampoline's C caller.
_pending_interrupts: list[BaseException] = []


def _create_prototype(signature: str) -> Any:
    return PROTOTYPE(*[_C_TYPES[letter] for letter in signature])


class NativeCounter:
    """An integer that C code can increment, which is cheaper than updating a frame counter."""

    def __init__(self) -> None:
        self.value = 0


class NativeFunction:
    """The C function at `address`. With `holds_gil`, a direct call does not release the GIL."""

    def __init__(self, address: int, signature: str, holds_gil: bool = True) -> None:
        self.address = address
        self.holds_gil = holds_gil
        self.is_direct = (
            _CAN_CALL_DIRECTLY
            and len(signature) <= 1 + _MAX_DIRECT_ARGUMENTS
            and not ("f" in signature or "d" in signature)
        )
        self.ctypes_function: Any = (
            None if self.is_direct else _create_prototype(signature)(address)
        )

    def read_pointer(self) -> int:
        """Calls a function that takes no arguments and returns a pointer."""
        if not self.is_direct:
            return self.ctypes_function()  # type: ignore[no-any-return]
        return call_directly(self.address, True, 0, 0, 0, 0, 0, 0, 0, 0)  # type: ignore[name-defined, no-any-return]  # noqa: F821

    def call_target(self, arguments: tuple[Any, ...]) -> Any:
        if not self.is_direct:
            return self.ctypes_function(*arguments)
        argument_count = len(arguments)
        return call_directly(  # type: ignore[name-defined]  # noqa: F821 (in the .pxd)
            self.address,
            self.holds_gil,
            arguments[0] if argument_count > 0 else 0,
            arguments[1] if argument_count > 1 else 0,
            arguments[2] if argument_count > 2 else 0,
            arguments[3] if argument_count > 3 else 0,
            arguments[4] if argument_count > 4 else 0,
            arguments[5] if argument_count > 5 else 0,
            arguments[6] if argument_count > 6 else 0,
            arguments[7] if argument_count > 7 else 0,
        )


class CallObserver:
    """Receives the calls of a trampoline."""

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        """Returns the arguments to pass to the driver, or None to skip the call."""
        return arguments

    def after_call(self, arguments: tuple[Any, ...]) -> None:
        pass


class Trampoline(NativeFunction):
    """A call to its entry address is counted, observed, and forwarded to the C function."""

    def __init__(self, address: int, signature: str, holds_gil: bool) -> None:
        NativeFunction.__init__(self, address, signature, holds_gil)
        self.counter = NativeCounter()
        self.counting_thunk_index = -1
        self.observer: CallObserver | None = None
        self.argument_types = signature[1:].encode()
        self.callback_address = 0
        if self.is_direct and _free_callback_thunks:
            self.callback_address = bind_callback_thunk(_free_callback_thunks.pop(), self)  # type: ignore[name-defined]  # noqa: F821
        else:
            self.callback = _create_prototype(signature)(self)
            self.callback_address = ctypes.cast(self.callback, ctypes.c_void_p).value or 0
        self.entry_address = self.callback_address
        # A library may keep the address, and call it even while Python shuts down.
        c_api.keep_alive(self)

    def set_handlers(self, counter: NativeCounter | None, observer: CallObserver | None) -> None:
        """Sets the counter and the observer of later calls.

        It may change the entry address. The previous address stays safe to call.
        """
        # A counting thunk on another thread may still be incrementing the previous counter.
        self.previous_counter = self.counter
        self.counter, self.observer = counter or NativeCounter(), observer
        only_counts = counter is not None and observer is None
        needs_thunk = only_counts and self.is_direct and self.counting_thunk_index < 0
        if needs_thunk and _free_counting_thunks:
            self.counting_thunk_index = _free_counting_thunks.pop()
        self.entry_address = self.callback_address
        if self.counting_thunk_index >= 0:
            thunk = bind_counting_thunk(self.counting_thunk_index, self.address, self.counter)  # type: ignore[name-defined]  # noqa: F821
            self.entry_address = thunk if only_counts else self.entry_address

    def __call__(self, *arguments: Any) -> Any:
        return self.handle_call(arguments)

    def handle_call(self, arguments: tuple[Any, ...]) -> Any:
        result = 0
        try:
            self.counter.value += 1
            observer = self.observer
            final_arguments = arguments if observer is None else _call_observer(observer, arguments)
            if final_arguments is not None:
                result = self.call_target(final_arguments)
            if observer is not None:
                observer.after_call(arguments)
        except BaseException as error:
            contain_error(error)
        return result


def _call_observer(observer: CallObserver, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
    try:
        return observer.before_call(arguments)
    except BaseException as error:
        contain_error(error)
        return arguments


def contain_error(error: BaseException) -> None:
    """Reports an internal error, or keeps an exception of the program's to be raised later."""
    try:
        if not isinstance(error, Exception):
            raise error
        errors.handle_error(error)
    except BaseException:
        _pending_interrupts[:] = [error]


def raise_pending_interrupt() -> None:
    """Raises the exception, if any, that the program raised inside a trampoline."""
    if _pending_interrupts:
        raise _pending_interrupts.pop()
