"""The public API for adding an engine. See docs/engines.md.

An adapter is an `EngineAdapter`: a list of the engine's calls, and what each call means.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from framemeter.format.schema.findings import FindingId
from framemeter.overlay.backend import OverlayBackend as OverlayBackend


def _check_target(parameter: str, target: object) -> None:
    if not isinstance(target, str) or not all(target.partition(":")):
        raise ValueError(f"{parameter} must have the form 'module:name', not {target!r}")


# These are not dataclasses, since creating those would delay each program's import of its engine.


class EngineCall:
    """A function, method or class of the engine, in Python or native code.

    `target` has the form `package.module:Class.method`, and is resolved after the program imports
    that module. If it is missing and not `optional`, the engine's version is not understood.
    """

    def __init__(self, target: str, *, optional: bool = False) -> None:
        _check_target("target", target)
        self.target, self.optional = target, optional
        self.module_name, _, self.attribute_path = target.partition(":")


class Present(EngineCall):
    """Shows a window's frame, and so ends a frame. With several windows, one ends the frames.

    `get_rate` returns the frames per second that the program requested, or None. `get_window_id`
    returns a value that identifies the window. Both receive the call's first argument, which is
    `self` for a method. With `grouped`, the presents between two calls of a `Limiter` are one
    frame, and windows are not distinguished.
    """

    def __init__(
        self,
        target: str,
        *,
        get_rate: Callable[[Any], float | None] | None = None,
        get_window_id: Callable[[Any], Hashable] = id,
        grouped: bool = False,
        optional: bool = False,
    ) -> None:
        super().__init__(target, optional=optional)
        if not (get_rate is None or callable(get_rate)):
            raise TypeError(f"get_rate must be a function or None, not {get_rate!r}")
        self.get_rate, self.get_window_id, self.grouped = get_rate, get_window_id, grouped


class Wait(EngineCall):
    """Waits for the next frame or for input. Its time is not work.

    With `caller`, the target of a Python function, only the calls made by that function are waits.
    """

    def __init__(self, target: str, *, caller: str | None = None, optional: bool = False) -> None:
        super().__init__(target, optional=optional)
        self.caller = caller


class Limiter(EngineCall):
    """Waits so that the loop runs at the frames per second given as the call's only argument."""


class Sleep(EngineCall):
    """Sleeps, as `time.sleep` does. It is a wait only where it paces the loop."""


class UpdatePhase(EngineCall):
    """Runs the program's update step."""


class DrawPhase(EngineCall):
    """Runs the program's draw step. An update phase that calls it is suspended meanwhile."""


class Loader(EngineCall):
    """Loads the file named by its first argument, or by `parameter` of a Python function.

    `finding` is the id reported for repeated loads: "load-in-loop", "font-in-loop", or None for a
    loader that caches. A loader that `is_wrapper` calls another loader, so it gets no load zone.
    """

    def __init__(
        self,
        target: str,
        *,
        parameter: str | None = None,
        finding: str | None = "load-in-loop",
        is_wrapper: bool = False,
        optional: bool = False,
    ) -> None:
        super().__init__(target, optional=optional)
        if finding not in ("load-in-loop", "font-in-loop", None):
            raise ValueError(
                f"finding must be 'load-in-loop', 'font-in-loop' or None, not {finding!r}"
            )
        self.parameter, self.finding, self.is_wrapper = parameter, finding, is_wrapper


class EngineAdapter:
    """Describes one engine.

    name: labels the capture. It is None for a library that other engines are built on.
    calls: the engine's presents, waits, limiters, sleeps, phases and loaders.
    version: the target of the engine's version string, or of a function that returns it.
    overlay: an `OverlayBackend` subclass, or a `module:Class` name to import when it is needed.
    advice: for each finding id, the text that replaces the generic fix in reports.
    label_module: a module that the program must import before the capture gets the label.
    is_native: the engine is an extension module, so a Python function found at a target is the
        program's wrapper around it, and is skipped.
    """

    def __init__(
        self,
        name: str | None,
        calls: Iterable[EngineCall],
        *,
        version: str | None = None,
        overlay: type[OverlayBackend] | str | None = None,
        advice: Mapping[str, str] | None = None,
        label_module: str | None = None,
        is_native: bool = False,
    ) -> None:
        self.name, self.calls, self.version = name, tuple(calls), version
        self.overlay, self.advice = overlay, dict(advice or {})
        self.label_module, self.is_native = label_module, is_native
        if version is not None:
            _check_target("version", version)
        for call in self.calls:
            if not isinstance(call, EngineCall) or type(call) is EngineCall:
                raise TypeError(f"calls must hold Present, Wait, Loader and the like, not {call!r}")
        for finding_id, fix in self.advice.items():
            if not (isinstance(finding_id, str) and isinstance(fix, str)):
                raise TypeError(f"advice must map str to str, not {finding_id!r} to {fix!r}")
            if finding_id not in FindingId:
                raise ValueError(f"advice has {finding_id!r}, which is not the id of a finding")
