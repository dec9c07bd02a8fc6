import ctypes

import pytest

from framemeter.instrumentation import trampolines


@pytest.mark.parametrize(
    ("signature", "argument_type"), [("iii", ctypes.c_int), ("ddd", ctypes.c_double)]
)
def test_calls_are_counted_and_forwarded(signature, argument_type):
    prototype = trampolines.PROTOTYPE(*[argument_type] * 3)
    subtract = prototype(lambda left, right: left - right)
    trampoline = trampolines.Trampoline(
        ctypes.cast(subtract, ctypes.c_void_p).value, signature, False
    )
    addresses, counter = [trampoline.entry_address], trampolines.NativeCounter()
    trampoline.set_handlers(counter, None)
    addresses.append(trampoline.entry_address)
    assert [prototype(address)(-2, 5) for address in addresses] == [-7, -7]
    assert counter.value == 2
