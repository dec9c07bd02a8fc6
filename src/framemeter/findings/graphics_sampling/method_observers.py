"""Observes wgpu's methods, which are wrapped only during a step of a sampling window."""

from collections.abc import Callable
from functools import partial
from typing import Any

from framemeter.graphics.wrappers import Method
from framemeter.instrumentation import errors
from framemeter.instrumentation.patcher import Patcher


class MethodObservers:
    """Each of `observers` is called before the method of its name, with the same arguments."""

    def __init__(
        self, recording_patcher: Patcher, owner: type, observers: dict[str, Callable[..., object]]
    ) -> None:
        self._owner = owner
        self._observers = observers
        self._patcher = Patcher()
        # These wrappers must be removed before the recording's own, which are beneath them.
        recording_patcher.add_cleanup(self._patcher.restore_all)

    def set_enabled(self, is_enabled: bool) -> None:
        self._patcher.restore_all()
        if is_enabled:
            for name, observer in self._observers.items():
                self._patcher.wrap_function(self._owner, name, partial(_create_wrapper, observer))


def _create_wrapper(observer: Callable[..., object], method: Method) -> Method:
    def observe_and_call(*arguments: Any, **keywords: Any) -> Any:
        try:
            observer(*arguments, **keywords)
        except Exception as error:
            errors.handle_error(error)
        return method(*arguments, **keywords)

    return observe_and_call
