import ctypes

import pytest

from framemeter.findings.graphics_sampling.line_calls import ResultObserver
from framemeter.graphics.opengl.function_pointers import FunctionPointers
from framemeter.graphics.opengl.gl_driver import get_pointer_value
from framemeter.instrumentation.patcher import Patcher
from framemeter.instrumentation.trampolines import PROTOTYPE, NativeCounter

FUNCTION_TYPE = PROTOTYPE(None, ctypes.c_uint)


class FakeLibrary:
    """A function pointer to a fake driver, and two observer groups. All calls go into `log`."""

    def __init__(self, counter=None):
        self.log, self.patcher = [], Patcher()
        self.driver_function = FUNCTION_TYPE(lambda value: self.log.append(("driver", value)))
        self.driver_address = get_pointer_value(self.driver_function)
        self.function = FUNCTION_TYPE(self.driver_address)
        self.pointers = FunctionPointers(self.patcher, lambda name: counter)
        self.first_group, self.second_group = map(self.add_group, ("first", "second"))

    def add_group(self, label):
        observer = ResultObserver(lambda arguments: self.log.append((label, *arguments)))
        return self.pointers.add_group({"glFake": "vu"}, lambda name: observer)

    def hook_pointer(self):
        self.pointers.hook_pointer("glFake", ctypes.addressof(self.function), self.function)

    def list_callees(self):
        self.log.clear()
        self.function(7)
        assert {value for _, value in self.log} == {7}
        return [label for label, _ in self.log]

    @property
    def calls_driver_directly(self):
        return get_pointer_value(self.function) == self.driver_address


def test_pointer_holds_a_trampoline_only_while_a_group_is_enabled():
    library = FakeLibrary()
    library.hook_pointer()
    assert library.calls_driver_directly
    library.first_group.set_enabled(True)
    address = get_pointer_value(library.function)
    library.second_group.set_enabled(True)
    assert library.list_callees() == ["driver", "first", "second"]
    assert get_pointer_value(library.function) == address
    library.first_group.set_enabled(False)
    assert library.list_callees() == ["driver", "second"]
    library.second_group.set_enabled(False)
    assert library.calls_driver_directly


def test_each_call_is_counted_once_with_or_without_observers():
    library = FakeLibrary(counter := NativeCounter())
    library.hook_pointer()
    library.hook_pointer()
    for is_enabled in (False, True, False):
        library.first_group.set_enabled(is_enabled)
        assert ("first" in library.list_callees()) == is_enabled
    assert counter.value == 3


def test_function_linked_during_a_window_is_observed():
    library = FakeLibrary()
    library.first_group.set_enabled(True)
    library.hook_pointer()
    assert library.list_callees() == ["driver", "first"]


@pytest.mark.parametrize("is_enabled", [False, True])
def test_end_of_recording_restores_the_pointer_permanently(is_enabled):
    library = FakeLibrary(NativeCounter())
    library.hook_pointer()
    library.first_group.set_enabled(is_enabled)
    library.patcher.restore_all()
    library.first_group.set_enabled(not is_enabled)
    assert library.calls_driver_directly


def test_pointer_that_the_library_reloaded_is_left_alone():
    library = FakeLibrary(NativeCounter())
    library.hook_pointer()
    pointer = ctypes.c_size_t.from_address(ctypes.addressof(library.function))
    pointer.value = 1234
    library.first_group.set_enabled(True)
    library.patcher.restore_all()
    assert pointer.value == 1234


def test_unreachable_pointer_gets_only_permanent_observers():
    library = FakeLibrary()
    library.first_group.set_enabled(True)
    address = library.driver_address
    assert library.pointers.get_call_address("glFake", address) == address

    observer = ResultObserver(lambda arguments: library.log.append(("permanent", *arguments)))
    library.pointers.add_group({"glOther": "vu"}, lambda name: observer, is_permanent=True)
    library.pointers.add_group({"glOther": "vu"}, lambda name: observer).set_enabled(True)
    library.function = FUNCTION_TYPE(library.pointers.get_call_address("glOther", address))
    assert library.list_callees() == ["driver", "permanent"]
