"""The callbacks that turn calls and garbage collections into zones.

A function's zone is keyed by its code's address, and a native call's zone by the negated address of
its instruction. Each callback has a fast path for an ordinary zone, and leaves the rest to a
helper. Errors are caught only where they can occur, since a `try` slows compiled code.
"""

import sys
from collections.abc import Callable
from types import CodeType

from framemeter.format import constants
from framemeter.format.schema.kinds import GC_SITE_NAMES, SiteKind
from framemeter.instrumentation import errors, native, source_location
from framemeter.instrumentation.cpython_compat import ASYNC_YIELD_TYPE_NAME, FREE_THREADED
from framemeter.recorder.tracing import call_site_cache, event_buffer, gc_guard, sites, threads
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import reset_hooks, state

MAX_SITES = constants.MAX_SITES
MAX_UNCLOSED_ZONES = 64
DISABLE = sys.monitoring.DISABLE
_ASYNCHRONOUS_ERRORS = (KeyboardInterrupt, RecursionError)
_get_type_name = type.__dict__["__name__"].__get__  # bypasses the program's metaclass

# The suspended manual zones of each awaiting coroutine, by the address of its frame.
_suspended_zones: dict[int, list[tuple[TracedSite, int, int]]] = {}
_counting_call_site = call_site_cache.NULL_CALL_SITE
_gc_sites = [sites.intern_site(SiteKind.GC, name) for name in GC_SITE_NAMES]


def on_start(code: CodeType, offset: int, /) -> object:
    if event_buffer.try_open_function(native.get_address(code)):
        return None
    return _enter_function(code, False)


def on_resume(code: CodeType, offset: int, /) -> object:
    return _enter_function(code, True)


def on_throw(code: CodeType, offset: int, error: BaseException, /) -> None:
    on_resume(code, offset)


def on_return(code: CodeType, offset: int, value: object, /) -> object:
    if event_buffer.try_close_zone(native.get_address(code)):
        return None
    return _exit_function(code, False, False)


def on_yield(code: CodeType, offset: int, value: object, /) -> object:
    if native.is_near_recursion_limit():
        return native.call_with_headroom(on_yield, (code, offset, value))
    code_state = call_site_cache.get_code_state(code)
    if code_state.site.counts_yields:
        yield_counter = threads.get_current_buffer().yield_counter
        if yield_counter is not None:
            yield_counter.value += 1
            if not code_state.site.is_recorded:
                return None
    # Unlike an `await`, a `yield` in an async generator returns to a caller in the same task.
    is_awaiting = (
        code_state.site.is_coroutine and _get_type_name(type(value)) != ASYNC_YIELD_TYPE_NAME
    )
    result = _exit_function(code, False, is_awaiting)
    return None if code_state.site.counts_yields else result


def on_unwind(code: CodeType, offset: int, error: BaseException, /) -> None:
    if native.is_near_recursion_limit():
        native.call_with_headroom(on_unwind, (code, offset, error))
        return
    code_state = call_site_cache.get_code_state(code)
    if code_state.is_ignored or issubclass(type(error), _ASYNCHRONOUS_ERRORS):
        errors.hide_profiler_frames(error)
    # This event cannot be disabled, so it also fires for every exception in muted code.
    if threads.get_current_buffer().find_zone(code_state.address):
        _exit_function(code, True, False)


def _enter_function(code: CodeType, is_resumed: bool) -> object:
    if native.is_near_recursion_limit():
        return native.call_with_headroom(_enter_function, (code, is_resumed))
    code_state = call_site_cache.get_code_state(code)
    site = code_state.site
    if code_state.is_ignored:
        return DISABLE
    event_buffer.cache_site(code_state.address, site.id)
    buffer = threads.get_current_buffer()
    caller_site, callee_code_address = buffer.caller_site, buffer.callee_code_address
    buffer.callee_code_address = 0
    if site.hook is not None or site.is_coroutine:
        if site.hook is None:
            buffer.enter_zone(site, code_state.address, is_resumed)
        elif not buffer.is_internal:
            _enter_hooked_call(buffer, site, code_state.address, None, None)
        if is_resumed and _suspended_zones:
            buffer.resume_zones(_suspended_zones.pop(id(source_location.get_program_frame()), []))
    elif not site.is_recorded:
        return DISABLE
    elif buffer.import_depth and not site.is_user_code:
        site.call_count += 1
        if site.call_count >= sites.WINDOW_CALLS and site.can_mute:
            site.mute_calls(native.read_ticks())
    elif caller_site is not None and callee_code_address == code_state.address:
        site.is_called_by_user_code = True
        buffer.push_zone(code_state.address, caller_site.stack_entry)
    elif not buffer.is_internal:
        buffer.enter_zone(site, code_state.address, is_resumed)
    return None


def _enter_hooked_call(
    buffer: ThreadEventBuffer, site: TracedSite, key: int, callee: object, first_argument: object
) -> None:
    try:
        if site.hook is not None:
            site.hook.on_enter(buffer, site, key, callee, first_argument)
    except Exception as error:
        errors.handle_error(error)


def _exit_function(code: CodeType, failed: bool, is_awaiting: bool) -> object:
    if native.is_near_recursion_limit():
        return native.call_with_headroom(_exit_function, (code, failed, is_awaiting))
    code_state = call_site_cache.get_code_state(code)
    site = code_state.site
    if code_state.is_ignored:
        return DISABLE
    buffer = threads.get_current_buffer()
    is_always_traced = site.is_coroutine or site.hook is not None
    if buffer.keys[buffer.depth] == code_state.address:
        index = buffer.depth
    elif site.is_recorded and buffer.import_depth and not (site.is_user_code or is_always_traced):
        # Its start was not recorded, so an outer call with the same key must stay open.
        return None
    else:
        index = buffer.find_zone(code_state.address)
    if is_awaiting and index < buffer.depth:
        _suspend_manual_zones(buffer, index)
    if index:
        _close_zone(buffer, index, failed)
    elif not (
        site.is_recorded or is_always_traced or failed or threads.is_zone_open(code_state.address)
    ):
        return DISABLE
    return None


def _suspend_manual_zones(buffer: ThreadEventBuffer, index: int) -> None:
    """Suspends an awaiting coroutine's manual zones, so that other tasks do not run in them."""
    # A coroutine that was running when the recording began is not on the stack.
    if not index:
        index = buffer.depth
        while buffer.get_site(index).is_manual:
            index -= 1
    if zones := [zone for zone in buffer.suspend_zones(index) if zone[0].is_manual]:
        _suspended_zones[id(source_location.get_program_frame())] = zones


def _close_zone(buffer: ThreadEventBuffer, index: int, failed: bool) -> None:
    site = buffer.get_site(index)
    if index == buffer.depth:
        elapsed_ticks = buffer.finish_zone()
    else:
        # A manual zone outlives the function that opened it, as in a context manager.
        manual_zones = [zone for zone in buffer.suspend_zones(index) if zone[0].is_manual]
        elapsed_ticks = buffer.finish_zone()
        if len(manual_zones) > MAX_UNCLOSED_ZONES:
            state.count_usage_error("a zone was entered and never exited")
        buffer.resume_zones(manual_zones[-MAX_UNCLOSED_ZONES:])
    if site.hook is not None:
        try:
            site.hook.on_exit(buffer, site, elapsed_ticks, failed)
        except Exception as error:
            errors.handle_error(error)


def on_call(code: CodeType, offset: int, callee: object, first_argument: object) -> object:
    global _counting_call_site
    # Uncompiled, thousands of blits a frame are counted here. A muted call needs nothing else.
    call_site = _counting_call_site
    if call_site.address == native.get_address(code) + offset and callee is call_site.callee:
        if call_site.only_counts and state.is_tracing:
            call_site.counter.value += 1  # type: ignore[union-attr]
            return None
    if native.is_near_recursion_limit():
        return native.call_with_headroom(on_call, (code, offset, callee, first_argument))
    code_state = call_site_cache.get_code_state(code)
    if code_state.is_ignored:
        return DISABLE
    call_site = code_state.get_call_site(offset)
    if call_site.only_counts and callee is call_site.callee and state.is_tracing:
        if not FREE_THREADED:
            _counting_call_site = call_site
        call_site.counter.value += 1  # type: ignore[union-attr]
        return None
    buffer = threads.get_current_buffer()
    if buffer.is_internal:
        return None
    call_site.call_count += 1
    if callee is not call_site.callee:
        call_site.resolve_callee(
            callee, code, bool(buffer.import_depth) and not code_state.site.is_user_code
        )
    if call_site.counter is not None:
        call_site.count_call(buffer, -code_state.address - offset, callee)
    site = call_site.site
    if site is not None:
        if call_site.callee_code_address:
            if site.callee is not None and site.callee.is_recorded:
                buffer.caller_site, buffer.callee_code_address = site, call_site.callee_code_address
                return None
        elif site.uses_fast_path:
            buffer.push_zone(-code_state.address - offset, site.stack_entry)
            return None
        elif site.hook is not None and not site.is_muted:
            _enter_hooked_call(buffer, site, -code_state.address - offset, callee, first_argument)
            return None
        elif site.hook is not None and not call_site.is_polymorphic:
            call_site.is_hooked = False  # the hooked call is so frequent that it was muted
    if call_site.should_disable() and not threads.is_zone_open(-code_state.address - offset):
        return DISABLE
    return None


def on_native_return(code: CodeType, offset: int, callee: object, first_argument: object) -> None:
    address = native.get_address(code) + offset
    if _counting_call_site.only_counts and _counting_call_site.address == address:
        return
    is_counting_yields = event_buffer.get_latest_buffer().yield_counter is not None
    if is_counting_yields or not event_buffer.try_close_zone(-address):
        _exit_native_call(code, offset, False)


def on_native_raise(code: CodeType, offset: int, callee: object, first_argument: object, /) -> None:
    _exit_native_call(code, offset, True)


def _exit_native_call(code: CodeType, offset: int, failed: bool) -> None:
    if native.is_near_recursion_limit():
        native.call_with_headroom(_exit_native_call, (code, offset, failed))
        return
    buffer = threads.get_current_buffer()
    key = -native.get_address(code) - offset
    if buffer.yield_counter is not None and buffer.yield_counter_key == key:
        buffer.yield_counter = None
    index = buffer.depth
    while 0 < buffer.keys[index] < MAX_SITES:  # a manual zone that the call opened
        index -= 1
    if buffer.keys[index] == key:
        _close_zone(buffer, index, failed)


def on_collection(phase: str, info: dict[str, int], /) -> None:
    """Compiled, it runs no Python code, where a pending Ctrl+C would be raised and then ignored."""
    gc_guard.reapply_hold()
    buffer = threads.get_current_buffer()
    # Uncompiled, a flush allocates, and restarts whenever an event is written meanwhile.
    if state.in_idle_collection or buffer.generation & 1:
        return
    site = _gc_sites[info["generation"]]
    if phase == "start":
        buffer.enter_zone(site, site.id)
    elif index := buffer.find_zone(site.id):
        buffer.close_zone(index)


def call_with_headroom(function: Callable[..., object], *arguments: object) -> object:
    """Calls a Python callback, whose frame could otherwise exceed the recursion limit."""
    return native.call_with_headroom(function, arguments)


def _reset_state() -> None:
    global _counting_call_site
    _counting_call_site = call_site_cache.NULL_CALL_SITE
    _suspended_zones.clear()


reset_hooks.add(_reset_state)
