"""Replaces attributes, C pointers and environment variables, and restores them."""

import ctypes
import functools
import operator
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from framemeter.instrumentation import callees, errors

_MISSING = object()


class Patch:
    """The handle of one patch or cleanup of a `Patcher`."""

    def __init__(self, patches: dict[Patch, None], try_restore: Callable[[], bool]) -> None:
        self._patches = patches
        self._try_restore = try_restore
        patches[self] = None

    def restore(self) -> None:
        """Restores the original now. Further calls do nothing.

        A patch that has since been patched over is left for `restore_all` to try again.
        """
        if self._patches.pop(self, _MISSING) is None and not self._try_restore():
            self._patches[self] = None


class Patcher:
    """Owns a set of patches. Restoring one leaves a later patch by the program in place."""

    def __init__(self) -> None:
        self._patches: dict[Patch, None] = {}

    def patch_attribute(self, owner: object, name: str, replacement: object) -> Patch:
        """Replaces `owner.name`, which may be inherited or missing.

        It may also be a native field, such as `__code__`, `__class__` or `cell_contents`.
        """
        is_field = (
            callees.find_class_attribute(
                type(callees.find_class_attribute(type(owner), name)), "__set__"
            )
            is not None
        )

        def read_value() -> object:
            return getattr(owner, name, _MISSING) if is_field else vars(owner).get(name, _MISSING)

        def write_value(value: object) -> None:
            if value is _MISSING:
                delattr(owner, name)
            else:
                setattr(owner, name, value)

        return self._apply_patch(read_value, write_value, replacement, operator.is_)

    def wrap_function(
        self, owner: object, name: str, create_wrapper: Callable[[Any], Callable[..., Any]]
    ) -> Patch:
        """Replaces `owner.name` with `create_wrapper(original)`, named like the original."""
        original = getattr(owner, name)
        wrapper = functools.wraps(original)(create_wrapper(original))
        if isinstance(owner, ModuleType):
            wrapper.__module__ = owner.__name__  # pickle finds a function by its module and name
        return self.patch_attribute(owner, name, wrapper)

    def patch_pointer(self, address: int, replacement: int, owner: object = None) -> Patch:
        """Replaces the C pointer at `address`, and keeps that memory's `owner` alive meanwhile."""
        pointer = ctypes.c_size_t.from_address(address)
        vars(pointer)["owner"] = owner
        write_value = functools.partial(setattr, pointer, "value")
        return self._apply_patch(lambda: pointer.value, write_value, replacement, operator.eq)

    def patch_environment(self, name: str, value: str) -> Patch:
        """Sets the environment variable `name`."""

        def write_value(text: str | None) -> None:
            if text is None:
                del os.environ[name]
            else:
                os.environ[name] = text

        return self._apply_patch(lambda: os.environ.get(name), write_value, value, operator.eq)

    def add_cleanup(self, cleanup: Callable[[], object]) -> Patch:
        """Has `restore_all` call `cleanup`, in reverse order of addition with the patches."""

        def run_cleanup() -> bool:
            cleanup()
            return True

        return Patch(self._patches, run_cleanup)

    def restore_all(self) -> None:
        """Restores the latest patch first. An error in one is reported, and the others follow."""
        while self._patches:
            patch, _ = self._patches.popitem()
            try:
                patch._try_restore()
            except Exception as error:
                errors.handle_error(error)

    def _apply_patch(
        self,
        read_value: Callable[[], object],
        write_value: Callable[[Any], None],
        replacement: object,
        is_same: Callable[[object, object], bool],
    ) -> Patch:
        original = read_value()
        write_value(replacement)

        def try_restore() -> bool:
            if not is_same(read_value(), replacement):
                return False
            write_value(original)
            return True

        return Patch(self._patches, try_restore)
