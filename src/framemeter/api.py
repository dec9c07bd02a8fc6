"""The public calls that are not on the hot path. Each imports its machinery on first use."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from os import PathLike
    from types import ModuleType
    from typing import Any, Concatenate, Literal, Self

    from framemeter.reader.columns import TabularCapture
    from framemeter.recorder.history import Snapshot

    type Path = str | PathLike[str]
    type LevelName = Literal["off", "stats", "full"]


_pinned_modules: dict[str, ModuleType] = {}


def pin_loaded_modules() -> None:
    """Put back any of framemeter's modules that have left `sys.modules`, and remember the rest.

    `mock.patch.dict(sys.modules)` removes the modules that were imported inside it. A second copy
    of the recorder would not be the one that `fm.zone` is bound to.
    """
    for name, module in sys.modules.copy().items():
        if name.startswith("framemeter."):
            _pinned_modules.setdefault(name, module)
    sys.modules.update(_pinned_modules)


def start(
    path: Path | None = None,
    *,
    level: LevelName | None = None,
    auto: bool = False,
    all_calls: bool = False,
    budget_ms: float | None = None,
    flight: bool = False,
    max_mb: float | None = None,
    children: bool = False,
    gpu: bool = False,
    keys: dict[str, str] | None = None,
    labels: dict[str, str] | None = None,
    save: bool = True,
) -> str | None:
    """Start recording, and return the capture's path, or None if there is no file.

    Args:
        path: By default, a new file named after the program, in the working directory. The
            last three earlier captures at `path` are kept, as NAME.previous-N.fmeter.
        level: "off", "stats" or "full". By default, FRAMEMETER_LEVEL's value, else "full".
        auto: Record each call as a zone, except calls that prove to be short and frequent.
        all_calls: Record every Python call as a zone, however short.
        budget_ms: By default, from the rate that the program asks its engine for, else 1/60 s.
        flight: Keep zones only around hitches and for a sample of frames, within `max_mb`.
        max_mb: The capture's size cap, by default 25. Giving it implies `flight`.
        children: Record each child Python process too, to a separate file.
        gpu: Add GPU time, redundant state and the costlier graphics counters.
        keys: Enable the hotkeys. It maps actions to replacement keys, and may be empty.
        labels: Such as the build and the level. `framemeter fleet` groups captures by them.
        save: With False, write no file, and keep only the history that `snapshot` reads.
    """
    options = locals()
    del options["path"], options["save"]
    pin_loaded_modules()
    from framemeter.recorder.settings import create_settings, get_main_program
    from framemeter.session import session

    settings = create_settings(*get_main_program(), **options)
    if keys:
        from framemeter.overlay.keys import parse_bindings

        parse_bindings(keys)
    return session.start_for_program(path, save, settings)


def stop() -> None:
    """End the recording and complete its file. Do nothing if there is no recording."""
    from framemeter.session import session

    session.stop_for_program()


def _copy_parameters[**P](
    function: Callable[P, object],
) -> Callable[[Callable[..., None]], Callable[Concatenate[Any, P], None]]:
    """Tell type checkers that the decorated method has the parameters of `function`."""
    return lambda method: method


class record:
    """Record a `with` block. It takes the arguments of `start`."""

    @_copy_parameters(start)
    def __init__(self, path: Path | None = None, **options: Any) -> None:
        self._path, self._options = path, options
        self.path: str | None = None

    def __enter__(self) -> Self:
        self.path = start(self._path, **self._options)
        return self

    def __exit__(self, *_: object) -> None:
        stop()


def set_level(level: LevelName) -> None:
    """Change the level of the running recording."""
    from framemeter.recorder.settings import parse_level
    from framemeter.session import session

    new_level = parse_level(level)
    if session.active:
        session.active.set_level(new_level)


def meter(mode: Literal["on", "off", "frame", "longest"], folder: Path = ".") -> None:
    """Write MeterLog.txt and MeterEvents.txt to the directory `folder`.

    They cover everything until "off" ("on"), the next whole frame ("frame"), or the longest
    frame until "off" ("longest").
    """
    pin_loaded_modules()
    import os

    from framemeter.recorder import metering
    from framemeter.session import session

    if mode not in metering.MeterMode:
        raise ValueError(f"mode must be 'off', 'on', 'frame' or 'longest', not {mode!r}")
    if mode != "off":
        metering.set_mode(session.get_or_start_recording(), mode, os.fspath(folder))
    elif session.active:
        session.active.stop_metering()
    session.stop_if_unused()


def show_overlay(visible: bool = True) -> None:
    """Show or hide the overlay in the program's window."""
    pin_loaded_modules()
    from framemeter import components
    from framemeter.session import session

    if visible:
        components.show_overlay(session.get_or_start_recording(), True)
    elif session.active:
        components.show_overlay(session.active, False)
        session.stop_if_unused()


def snapshot(series: str = "frames", *, frames: int = 600) -> Snapshot:
    """Return the latest `frames` frames of `series`, its slowest frames, and the counters."""
    from framemeter.recorder import history

    return history.take_snapshot(series, frames)


def load(path: Path) -> TabularCapture:
    """Open a capture. Raise OSError, or ValueError if the file is not a capture."""
    from framemeter.reader.columns import TabularCapture

    return TabularCapture(path)
