import ctypes
import os
import weakref
from types import ModuleType, SimpleNamespace

import pytest

from framemeter.instrumentation.patcher import Patcher


@pytest.fixture
def patcher():
    yield (patcher := Patcher())
    patcher.restore_all()


def test_own_inherited_and_missing_attributes_are_restored(patcher):
    class Base:
        inherited = 1

    class Derived(Base):
        defined = staticmethod(len)

    original_namespace = dict(vars(Derived))
    for name in ("defined", "inherited", "missing"):
        patcher.patch_attribute(Derived, name, "patched")
        assert getattr(Derived, name) == "patched"
    patcher.restore_all()
    assert dict(vars(Derived)) == original_namespace


def test_native_fields_are_restored(patcher):
    class Original:
        pass

    class Replacement:
        pass

    instance, value = Original(), 1

    def get_value():
        return value

    patcher.patch_attribute(instance, "__class__", Replacement)
    patcher.patch_attribute(get_value.__closure__[0], "cell_contents", 2)
    patcher.patch_attribute(get_value, "__code__", (lambda: -value).__code__)
    assert (type(instance), get_value()) == (Replacement, -2)
    patcher.restore_all()
    assert (type(instance), get_value()) == (Original, 1)


def test_a_wrapper_has_the_name_by_which_pickle_finds_it(patcher):
    module = ModuleType("engine")
    module.abs = abs
    patcher.wrap_function(module, "abs", lambda original: lambda value: original(value) + 1)
    assert (module.abs(-2), module.abs.__module__, module.abs.__qualname__) == (3, "engine", "abs")


def test_a_pointer_is_restored_and_its_owner_is_kept_alive_until_then(patcher):
    pointer, owner = ctypes.c_size_t(1), set()
    owner_reference = weakref.ref(owner)
    patcher.patch_pointer(ctypes.addressof(pointer), 1 << 30, owner)
    del owner
    assert pointer.value == 1 << 30 and owner_reference() is not None
    patcher.restore_all()
    assert pointer.value == 1 and owner_reference() is None


def test_environment_variables_are_restored(patcher, monkeypatch):
    monkeypatch.setenv("TEST_SET", "original")
    monkeypatch.delenv("TEST_UNSET", raising=False)
    for name in ("TEST_SET", "TEST_UNSET"):
        patcher.patch_environment(name, "patched")
        assert os.environ[name] == "patched"
    patcher.restore_all()
    assert (os.environ["TEST_SET"], os.environ.get("TEST_UNSET")) == ("original", None)


def test_later_patches_by_the_program_stay(patcher, monkeypatch):
    owner, pointer = SimpleNamespace(value=1), ctypes.c_size_t(1)
    monkeypatch.setenv("TEST_SET", "1")
    patcher.patch_attribute(owner, "value", 2)
    patcher.patch_pointer(ctypes.addressof(pointer), 2)
    patcher.patch_environment("TEST_SET", "2")
    owner.value, pointer.value, os.environ["TEST_SET"] = 3, 3, "3"
    patcher.restore_all()
    assert (owner.value, pointer.value, os.environ["TEST_SET"]) == (3, 3, "3")


def test_stacked_patches_can_be_restored_in_the_wrong_order(patcher):
    owner = SimpleNamespace(value="original")
    patches = [patcher.patch_attribute(owner, "value", value) for value in ("inner", "outer")]
    for patch in patches:
        patch.restore()
    patcher.restore_all()
    assert owner.value == "original"


def test_cleanups_run_once_and_in_reverse_order(patcher):
    calls = []
    patches = [patcher.add_cleanup(lambda index=index: calls.append(index)) for index in range(3)]
    patches[1].restore()
    patcher.restore_all()
    patches[0].restore()
    assert calls == [1, 2, 0]
