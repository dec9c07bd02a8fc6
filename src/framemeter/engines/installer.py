"""Installs the hooks, loaders and overlay backend that an `EngineAdapter` declares."""

import importlib
import sys
from functools import cached_property, partial
from types import CodeType, FunctionType
from typing import Any

from framemeter import adapter as declarations
from framemeter.adapter import EngineAdapter, EngineCall, Loader
from framemeter.engines import hooks
from framemeter.engines.adapter_warnings import install_when_imported
from framemeter.findings.detection import Detection
from framemeter.instrumentation import callees, cpython_compat
from framemeter.instrumentation.dotted_names import resolve_dotted_name
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing import call_hooks, pacing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.overlay.controller import Controller

_CO_VARARGS = 0x04  # as in `inspect`, which is slow to import


class AdapterInstaller:
    """Installs one adapter for one recording.

    The calls of all imported modules form a batch, which is resolved in full before any of it is
    installed. A module imported later forms another batch. Nothing is installed after a failure.
    """

    def __init__(
        self, adapter: EngineAdapter, package: str, patcher: Patcher, detection: Detection | None
    ) -> None:
        """Install the first batch. An exception means that nothing was installed."""
        self._adapter, self._package = adapter, package
        self._patcher, self._detection = patcher, detection
        self._has_failed = False
        self._present_ids: set[int] = set()
        version = adapter.version and _resolve_required(adapter.version)
        self.version = version and str(version() if callable(version) else version)
        module_names = {call.module_name for call in adapter.calls}
        pending_names = {
            name
            for name in module_names
            if not sys.modules.get(name) or cpython_compat.is_module_initializing(name)
        }
        self._install_batch(module_names - pending_names)
        for name in pending_names:
            install_when_imported(name, package, partial(self._install_batch, {name}))

    def _install_batch(self, module_names: set[str]) -> None:
        if self._has_failed:
            return
        batch = hooks.HookBatch()
        try:
            for call in self._adapter.calls:
                if call.module_name in module_names:
                    self._resolve_call(call, batch)
        except Exception:
            self._has_failed = True
            batch.patcher.restore_all()
            raise
        self._patcher.add_cleanup(batch.patcher.restore_all)
        for function, hook in batch.hooks:
            call_hooks.register_call_hook(function, hook)
            if isinstance(hook, pacing.PresentHook):
                self._present_ids.add(id(callees.get_identity(callees.resolve_callee(function))))
        for deferred_call in batch.deferred_calls:
            deferred_call()

    def _resolve_call(self, call: EngineCall, batch: hooks.HookBatch) -> None:
        target = (resolve_dotted_name if call.optional else _resolve_required)(call.target)
        if target is None:
            return
        if isinstance(call, hooks.CustomEngineCall):
            call.add_hooks(target, batch)
            return
        if not callable(target):
            raise TypeError(f"{call.target} is not callable")
        function = _unwrap_function(target)
        code = function.__code__ if type(function) is FunctionType else None
        is_wrapper = isinstance(call, Loader) and call.is_wrapper
        if self._adapter.is_native and code and not is_wrapper:
            return
        if not isinstance(call, Loader):
            batch.add_hook(function, self._create_hook(call, code))
            return
        path = call.attribute_path
        name = path.removesuffix(".__init__") if "." in path else f"{call.module_name}.{path}"
        try:
            parameter = _find_parameter(code, call.parameter) if code else ""
        except LookupError:
            if call.optional:
                return  # such as a loader that the program has replaced with its own wrapper
            raise
        if not is_wrapper:
            hook = hooks.PythonLoadHook(name, parameter) if code else call_hooks.LoadHook()
            batch.add_hook(function, hook)
        if call.finding and self._detection:
            add_loader = self._detection.add_loader
            batch.deferred_calls.append(
                partial(add_loader, function, name, parameter, call.finding)
            )

    def _create_hook(self, call: EngineCall, code: CodeType | None) -> call_hooks.CallHook:
        """Return the hook for `call`. `code` is None if its target is native."""
        match call:
            case declarations.Present(grouped=True, get_rate=None) if code is None:
                return pacing.PresentHook()  # compiled, so it is faster
            case declarations.Present():
                return hooks.WindowPresentHook(
                    self._package, call.get_rate, call.get_window_id, call.grouped
                )
            case declarations.Wait(caller=str(caller)):
                return hooks.CallerWaitHook(_unwrap_function(_resolve_required(caller)))
            case declarations.Wait():
                return pacing.WaitHook()
            case declarations.Limiter():
                return (
                    hooks.PythonLimiterHook(_find_parameter(code)) if code else pacing.LimiterHook()
                )
            case declarations.Sleep():
                return pacing.SleepHook()
            case declarations.UpdatePhase() if self._update_phase:
                return self._update_phase
            case declarations.DrawPhase():
                return hooks.PhaseHook(self._package, hooks.DRAW_PHASE, outer=self._update_phase)
        raise TypeError(f"{call.target} is declared with the unknown class {type(call).__name__}")

    @cached_property
    def _update_phase(self) -> hooks.PhaseHook | None:
        if any(isinstance(call, declarations.UpdatePhase) for call in self._adapter.calls):
            return hooks.PhaseHook(self._package, hooks.UPDATE_PHASE)
        return None

    def install_overlay(self, controller: Controller) -> None:
        """Create the adapter's overlay backend, once the module that it requires is imported."""
        overlay: Any = self._adapter.overlay

        def import_backend() -> None:
            backend_class = overlay
            if isinstance(overlay, str):
                importlib.import_module(overlay.partition(":")[0])
                backend_class = _resolve_required(overlay)
            module_name = backend_class.required_module or "builtins"
            install_when_imported(module_name, self._package, partial(add_backend, backend_class))

        def add_backend(backend_class: type[declarations.OverlayBackend]) -> None:
            backend = backend_class(controller)
            controller.add_backend(self._present_ids, backend.draw, backend.erase)
            self._patcher.add_cleanup(backend.close)

        if overlay:
            install_when_imported("builtins", self._package, import_backend)


def _resolve_required(target: str) -> Any:
    if (resolved := resolve_dotted_name(target)) is None:
        raise LookupError(f"{target} does not exist")
    return resolved


def _unwrap_function(target: object) -> Any:
    """Return the function behind `target` and its decorators, or the native callable.

    A decorator's wrapper shares its code with every other function that has that decorator.
    """
    function = callees.resolve_callee(target)
    while (wrapped := callees.get_attributes(function).get("__wrapped__")) is not None:
        function = callees.resolve_callee(wrapped)
    return function


def _find_parameter(code: CodeType, name: str | None = None) -> str:
    """Return the parameter `name` of `code`, or by default its first other than `self`."""
    has_variadic = bool(code.co_flags & _CO_VARARGS)
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + has_variadic]
    for parameter in parameters:
        if parameter == name or (name is None and parameter not in ("self", "cls")):
            return parameter
    raise LookupError(f"{code.co_qualname} has no parameter {name or 'other than self'}")
