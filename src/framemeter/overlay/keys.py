"""The hotkeys: their actions, their default bindings and the names of keys."""

from collections.abc import Mapping
from enum import StrEnum


class Action(StrEnum):
    """The values are the names that `--key` and `fm.start(keys=...)` accept."""

    TOGGLE_OVERLAY = "overlay"
    TOGGLE_EXPANDED = "expand"
    TOGGLE_METERING = "meter"
    METER_FRAME = "frame"
    METER_LONGEST = "longest"
    CAPTURE_RENDERDOC = "renderdoc"
    TOGGLE_PAUSE = "pause"
    SELECT_PREVIOUS = "previous"
    SELECT_NEXT = "next"
    SELECT_SLOWEST = "slowest"
    CYCLE_FILTER = "updates"


CTRL, ALT, SHIFT = 1, 2, 4
_MODIFIERS = {"ctrl": CTRL, "alt": ALT, "shift": SHIFT}
CHARACTER_KEYS = "abcdefghijklmnopqrstuvwxyz0123456789"
FUNCTION_KEYS = tuple(f"f{number}" for number in range(1, 13))
NAMED_KEYS = tuple("tab pause insert delete home end pageup pagedown left right up down".split())
ALL_KEYS = (*CHARACTER_KEYS, *FUNCTION_KEYS, *NAMED_KEYS)

_GLOBAL_KEYS = {
    Action.TOGGLE_OVERLAY: "o",
    Action.TOGGLE_EXPANDED: "e",
    Action.TOGGLE_METERING: "m",
    Action.METER_FRAME: "n",
    Action.METER_LONGEST: "l",
    Action.CAPTURE_RENDERDOC: "r",
}
# These keys are consumed only while the overlay is expanded.
EXPANDED_ONLY_KEYS = {
    Action.TOGGLE_PAUSE: "p",
    Action.SELECT_PREVIOUS: "j",
    Action.SELECT_NEXT: "k",
    Action.SELECT_SLOWEST: "s",
    Action.CYCLE_FILTER: "u",
}
_DEFAULT_BINDINGS = {
    action.value: f"ctrl+alt+shift+{key}"
    for action, key in (_GLOBAL_KEYS | EXPANDED_ONLY_KEYS).items()
}

# A mask of modifiers and the name of a key.
type Chord = tuple[int, str]


def parse_bindings(overrides: Mapping[str, str]) -> dict[Chord, Action]:
    """Return the action of each chord. `overrides` maps action names to text such as "ctrl+f3".

    Raises ValueError for an unknown action or key, and for a chord that is bound twice.
    """
    actions: dict[Chord, Action] = {}
    for name, text in (_DEFAULT_BINDINGS | dict(overrides)).items():
        if name not in _DEFAULT_BINDINGS:
            raise ValueError(f"unknown hotkey action {name!r}: use {', '.join(Action)}")
        chord = _parse_chord(name, text)
        if chord in actions:
            raise ValueError(f"the actions {actions[chord]} and {name} are both bound to {text!r}")
        if chord:
            actions[chord] = Action(name)
    return actions


def _parse_chord(action_name: str, text: str) -> Chord | None:
    *modifiers, key = [part.strip() for part in str(text).lower().split("+")]
    if key == "none" and not modifiers:
        return None
    if key not in ALL_KEYS or not set(modifiers) <= set(_MODIFIERS):
        raise ValueError(
            f"{text!r} is not a hotkey for {action_name}: write none, or any of ctrl+, alt+ and "
            f"shift+ and then a letter, a digit, f1 to f12, {', '.join(NAMED_KEYS)}"
        )
    return sum({_MODIFIERS[name] for name in modifiers}), key
