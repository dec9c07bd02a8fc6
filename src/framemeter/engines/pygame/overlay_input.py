"""Removes the overlay's keys and clicks from the events that `pygame.event` returns."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from framemeter.instrumentation import result_filters
from framemeter.instrumentation.result_filters import REPEAT, apply_filter
from framemeter.overlay import keys
from framemeter.overlay.controller import Controller
from framemeter.recorder.tracing import call_hooks

_LEFT_BUTTON = 1
_WHEEL_BUTTONS = (4, 5)


class _FilteredFunction(partial[Any]):
    """Replaces an event function that cannot be filtered in place, as in an uncompiled build.

    It is not a Python function, so the recorder times it as the native call that it replaces.
    """

    __name__: str

    def __get__(self, instance: object, owner: object = None) -> Self:
        return self

    def __reduce__(self) -> Any:
        from pkgutil import resolve_name

        return resolve_name, (self.__name__,)


def _call_filtered(
    function: Callable[..., object],
    filter_result: Callable[[Any], object],
    /,
    *arguments: Any,
    **keywords: Any,
) -> object:
    while (result := apply_filter(filter_result, function(*arguments, **keywords))) is REPEAT:
        pass
    return result


class EventFilter:
    """Filters the results of `get`, `poll` and `wait`. SDL's queue is not modified."""

    def __init__(self, overlay: Controller) -> None:
        self._overlay = overlay
        self._pygame = pygame = sys.modules["pygame"]
        self._key_names = {
            getattr(pygame, f"K_{name if len(name) == 1 else name.upper()}"): name
            for name in keys.ALL_KEYS
        }
        self._key_types = (pygame.KEYDOWN, pygame.KEYUP)
        mouse_types = (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)
        self._input_types = {*self._key_types, *mouse_types, pygame.TEXTINPUT}

    def install_filters(self) -> None:
        self._install_filter("get", self._filter_event_list)
        self._install_filter("poll", lambda event: REPEAT if self._consume_event(event) else event)
        self._install_filter("wait", self._filter_awaited_event)

    def _install_filter(self, name: str, filter_result: Callable[[Any], object]) -> None:
        module = self._pygame.event
        function = getattr(module, name)
        if remove_filter := result_filters.install_filter(function, filter_result):
            self._overlay.patcher.add_cleanup(remove_filter)
            return
        replacement = _FilteredFunction(_call_filtered, function, filter_result)
        replacement.__name__, replacement.__doc__ = f"pygame.event.{name}", function.__doc__
        if hook := call_hooks.find_hook(function):
            call_hooks.register_call_hook(replacement, hook)
        self._overlay.patcher.patch_attribute(module, name, replacement)

    def _filter_event_list(self, events: list[Any]) -> list[Any]:
        return [event for event in events if not self._consume_event(event)] if events else events

    def _filter_awaited_event(self, event: Any) -> Any:
        # A program that draws only after an event must wake, or the hotkey would show no effect.
        pygame = self._pygame
        return pygame.event.Event(pygame.NOEVENT) if self._consume_event(event) else event

    def _consume_event(self, event: Any) -> bool:
        event_type = event.type
        if event_type not in self._input_types:
            return False
        pygame, overlay = self._pygame, self._overlay
        # An event that the program posted may have any fields, or none.
        try:
            if event_type in self._key_types:
                return overlay.handle_key(
                    self._key_names.get(event.key),
                    event_type == pygame.KEYDOWN,
                    ctrl=event.mod & pygame.KMOD_CTRL,
                    alt=event.mod & pygame.KMOD_ALT,
                    shift=event.mod & pygame.KMOD_SHIFT,
                )
            if event_type == pygame.TEXTINPUT:
                return overlay.is_text_consumed
            if event_type == pygame.MOUSEWHEEL:
                if not overlay.is_visible:
                    return False
                x, y = pygame.mouse.get_pos()
                return overlay.handle_scroll(x, y, event.y)
            x, y = event.pos
            if event.button in _WHEEL_BUTTONS:
                return overlay.handle_scroll(x, y, 0)
            is_down = event_type == pygame.MOUSEBUTTONDOWN
            return bool(event.button == _LEFT_BUTTON and overlay.handle_click(x, y, is_down))
        except AttributeError, TypeError, ValueError:
            return False
