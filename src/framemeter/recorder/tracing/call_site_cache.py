"""Caches what the recorder has resolved for each code object and each of its call sites."""

import sys
import weakref
from collections.abc import Callable
from types import BuiltinFunctionType, CodeType, FunctionType, GeneratorType, MethodDescriptorType

from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import callees, errors, native, source_location
from framemeter.instrumentation.cpython_compat import IMPORTLIB_FILE_PREFIX, bytecode, value_stack
from framemeter.recorder.tracing import call_hooks, counters, event_buffer, sites, zones
from framemeter.recorder.tracing.counters import LiveCounter
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import reset_hooks, state

_CACHE_SIZE = 4096
_MAX_CALLEES = 32
# A polymorphic call site may reach a present only at the end of a long first frame.
_MAX_POLYMORPHIC_CALLS = 10_000
_MIN_MONOMORPHIC_CALLS = 8


class CallSiteState:
    """The cached state of one call instruction, resolved for its most recent callee."""

    def __init__(self, address: int, offset: int) -> None:
        self.address = address
        self.offset = offset
        self.counter: LiveCounter | None = None
        self.get_weight: Callable[[list[object] | None], object] | None = None
        self.only_counts = False
        self.call_count = 0
        self.initial_boundary_count = state.boundary_count
        self.callee: object = None  # set only if it keeps none of the program's objects alive
        self.identity_address = 0
        self.site: TracedSite | None = None
        self.callee_code_address = 0
        self.is_counted = self.is_hooked = self.is_polymorphic = self.may_be_polymorphic = (
            self.calls_profiler
        ) = False
        self.resolved_callees: dict[int, tuple[TracedSite | None, int]] = {}

    def resolve_callee(self, callee: object, code: CodeType, is_in_library_import: bool) -> None:
        try:
            self._resolve_callee(callee, code, is_in_library_import)
        except Exception as error:
            self.site = self.callee = None
            errors.handle_error(error)

    def _resolve_callee(self, callee: object, code: CodeType, is_in_library_import: bool) -> None:
        target = callees.resolve_callee(callee)
        identity = callees.get_identity(target)
        address = native.get_address(identity)
        is_long_lived = type(callee) is MethodDescriptorType or type(callee) is BuiltinFunctionType
        self.callee = (
            callee if is_long_lived and target is callee and not is_in_library_import else None
        )
        if address == self.identity_address:
            return
        hook = call_hooks.find_hook(identity)
        self.counter = self.get_weight = None
        self.only_counts = False
        if isinstance(hook, call_hooks.CallCountHook):
            self.counter, self.get_weight = (
                counters.get_call_counter(hook.counter_name),
                hook.get_weight,
            )
            self.is_counted = True
            hook = None
        resolved = self.resolved_callees.get(address)
        if resolved is None:
            if is_in_library_import and hook is None:
                self.site, self.identity_address = None, 0
                return
            call_hooks.call_site_listeners.call(code, self.offset, identity)
            self.calls_profiler = zones.is_profiler_callable(target)
            resolved = (None, 0) if self.calls_profiler else _resolve_call_site(target, code, hook)
            self.is_hooked = self.is_hooked or (hook is not None and resolved[0] is not None)
            self.is_polymorphic = bool(self.resolved_callees)
            self.may_be_polymorphic = self.is_polymorphic or (
                get_code_state(code).site.is_user_code
                and bytecode.calls_variable(code, self.offset)
            )
            if len(self.resolved_callees) < _MAX_CALLEES:
                self.resolved_callees[address] = resolved
        self.site, self.callee_code_address = resolved
        self.identity_address = address

    def count_call(self, buffer: ThreadEventBuffer, key: int, callee: object) -> None:
        if self.counter is None or not state.is_tracing:
            return
        if self.get_weight is None:
            self.counter.value += 1
            self.only_counts = self.site is None or self.site.is_muted
            return
        try:
            weight = self.get_weight(
                value_stack.read_call_arguments(source_location.get_program_frame(), callee)
            )
            if isinstance(weight, int):
                self.counter.value += weight
            elif isinstance(weight, GeneratorType):
                buffer.yield_counter, buffer.yield_counter_key = self.counter, key
                _count_yields(weight.gi_code)
            else:
                self.counter.value = float("nan")
        except Exception as error:
            errors.handle_error(error)

    def should_disable(self) -> bool:
        """Whether a call site that records nothing has run often enough to disable its events."""
        min_call_count = 100 if self.may_be_polymorphic else _MIN_MONOMORPHIC_CALLS
        if (
            self.is_hooked
            or (self.is_counted and state.is_tracing)
            or self.call_count < min_call_count
        ):
            return self.calls_profiler and not self.is_polymorphic
        in_first_frame = state.boundary_count == self.initial_boundary_count
        return not (
            self.may_be_polymorphic and in_first_frame and self.call_count < _MAX_POLYMORPHIC_CALLS
        )


NULL_CALL_SITE = CallSiteState(0, -1)


class CodeState:
    def __init__(self, address: int, site: TracedSite, reference: object) -> None:
        self.address = address
        self.site = site
        self.is_ignored = site is sites.ROOT
        self.call_sites: dict[int, CallSiteState] = {}
        self.latest_call_site = NULL_CALL_SITE
        self.reference = reference

    def get_call_site(self, offset: int) -> CallSiteState:
        call_site = self.latest_call_site
        if call_site.offset != offset:
            if offset not in self.call_sites:
                self.call_sites[offset] = CallSiteState(self.address + offset, offset)
            call_site = self.latest_call_site = self.call_sites[offset]
        return call_site


_NULL_CODE_STATE = CodeState(0, sites.ROOT, None)
# Keyed by address: hashing a code object is slow, and those of different files can compare equal.
_states_by_address: dict[int, CodeState] = {}
_state_cache = [_NULL_CODE_STATE] * _CACHE_SIZE


def get_code_state(code: CodeType) -> CodeState:
    address = native.get_address(code)
    slot = (address >> 4) & 4095
    code_state = _state_cache[slot]
    if code_state.address != address:
        code_state = _state_cache[slot] = _states_by_address.get(address) or _create_code_state(
            code, address
        )
    return code_state


def _create_code_state(code: CodeType, address: int) -> CodeState:
    site = sites.ROOT
    hook = call_hooks.find_hook(code)
    try:
        if hook or not _is_ignored(code):
            site = _intern_function_site(code, hook)
    except Exception as error:
        errors.handle_error(error)
    # Generated code must remain collectable, and its address may then be reused.
    reference = weakref.KeyedRef(code, _evict_code, address)
    code_state = _states_by_address[address] = CodeState(address, site, reference)
    return code_state


def _is_ignored(code: CodeType) -> bool:
    """Whether `code` belongs to the import system or to the profiler."""
    file = code.co_filename
    if file.startswith(IMPORTLIB_FILE_PREFIX):
        return True
    if file.startswith("<") and (frame := source_location.get_program_frame()).f_code is code:
        # Generated code, such as a dataclass's `__init__`, has the globals of its module.
        module_file = dict.get(frame.f_globals, "__file__")
        file = module_file if type(module_file) is str else file
    return source_location.is_profiler_code(file)


def _intern_function_site(code: CodeType, hook: call_hooks.CallHook | None) -> TracedSite:
    name, category = code.co_qualname, ""
    kind = hook.kind if hook else SiteKind.FUNCTION
    if kind == SiteKind.IMPORT:
        name = "import"
    elif label := zones.get_label(code):
        kind = SiteKind.DECORATED
        name, category = label
    site = sites.intern_site(
        kind, name, code.co_filename, code.co_firstlineno, code.co_qualname, category
    )
    site.is_coroutine = site.is_coroutine or bool(code.co_flags & bytecode.CO_ASYNC)
    site.set_hook(hook)
    return site


def _evict_code(reference: weakref.KeyedRef[int, CodeType]) -> None:
    if _states_by_address is not None:  # None during shutdown
        if code_state := _states_by_address.pop(reference.key, None):
            for call_site in code_state.call_sites.values():
                call_site.address = 0
        _state_cache[(reference.key >> 4) & 4095] = _NULL_CODE_STATE
        event_buffer.cache_site(reference.key, 0)


def _clear_cache() -> None:
    _states_by_address.clear()
    _state_cache[:] = [_NULL_CODE_STATE] * _CACHE_SIZE


def _count_yields(code: CodeType) -> None:
    has_run = native.get_address(code) in _states_by_address
    site = get_code_state(code).site
    if not site.counts_yields:
        site.counts_yields = True
        if has_run and not site.is_recorded:
            sys.monitoring.restart_events()  # its yield events have been disabled


def _resolve_call_site(
    target: object, caller: CodeType, hook: call_hooks.CallHook | None
) -> tuple[TracedSite | None, int]:
    """Returns a call's site, if it needs one, and the address of the Python code that it runs."""
    kind: str = SiteKind.NATIVE
    function, address = None, 0
    if type(target) is FunctionType:
        code = target.__code__
        function = get_code_state(code).site
        # Only a call into a library needs the caller's line. A user function has its own location.
        is_direct_call = function.kind is SiteKind.FUNCTION and not code.co_flags & (
            bytecode.CO_GENERATOR | bytecode.CO_ASYNC
        )
        if (
            function.is_user_code
            or not is_direct_call
            or not get_code_state(caller).site.is_user_code
            or not state.auto
        ):
            return None, 0
        kind, address, hook = SiteKind.LIBRARY, native.get_address(code), None
    elif hook:
        kind = hook.kind
    elif not state.auto:
        return None, 0
    line = source_location.get_program_frame().f_lineno or 0
    site = sites.intern_site(
        kind, callees.get_display_name(target), caller.co_filename, line, caller.co_qualname
    )
    if site is not sites.OVERFLOW:
        site.callee = function
        site.set_hook(hook)
    return site, address


reset_hooks.add(_clear_cache)
