"""Hooks on calls that have a meaning beyond their duration, such as a present or a file load."""

from collections.abc import Callable
from io import BufferedReader, FileIO
from types import CodeType, FrameType
from typing import Any

from framemeter.format import constants
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import callees, cpython_compat, import_hooks, source_location
from framemeter.instrumentation.hook_list import HookList
from framemeter.recorder.tracing import sites
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import reset_hooks, state

# Keyed by the id of a callee's identity. Each entry holds that object, so that the key stays valid.
_hooks_by_identity: dict[int, tuple[object, CallHook]] = {}
# Called with a code object that has no hook. Each returns a hook for it or None, and so can hook
# a function that did not exist when the recording started.
hook_resolvers: HookList[CodeType] = HookList()
# Called with the caller's code, the call's offset and the callee's identity, the first time that
# a call site calls that callee.
call_site_listeners: HookList[CodeType, int, object] = HookList()


class CallHook:
    """Runs around each call of a callable, at every level. `kind` is the kind of its zone."""

    kind: str = SiteKind.NATIVE

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        """Opens the call's zone under `key`.

        For a native call, `callee` is the callable, and `first_argument` may be self. For a Python
        function both are None.
        """
        buffer.enter_zone(site, key)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        """Runs just after the call's zone has closed, with its duration in ticks."""


class CallCountHook(CallHook):
    """Adds a native call to a per-frame counter at level full, even if its zone is muted.

    Each call adds 1, unless `get_weight` is given. It receives the call's arguments, and
    returns a number, a generator whose items are to be counted, or None for an unknown amount.
    """

    def __init__(
        self, counter_name: str, get_weight: Callable[[list[object] | None], object] | None = None
    ) -> None:
        self.counter_name = counter_name
        self.get_weight = get_weight


class LoadHook(CallHook):
    """Hooks a call that reads the file named by its first argument."""

    kind = SiteKind.LOAD

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        buffer.enter_zone(site, key)
        if site.is_recorded and (name := _get_file_name(first_argument)):
            buffer.write_text(constants.DETAIL, name)


def _get_file_name(argument: Any) -> str | None:
    if issubclass(type(argument), BufferedReader):
        argument = callees.get_stored_attribute(argument, "raw")
    if issubclass(type(argument), FileIO):
        argument = callees.get_stored_attribute(argument, "name")
    path = callees.get_path_text(argument)
    return path and state.anonymizer.anonymize_path(path)


class ImportHook(CallHook):
    """Hooks the first import of a module. Library code that runs inside it is not recorded."""

    kind = SiteKind.IMPORT

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        frame = source_location.get_program_frame()
        name = cpython_compat.get_imported_name(frame)
        if importer := source_location.find_user_frame(frame, _is_importlib_frame):
            user_site = sites.intern_site_at_frame(SiteKind.IMPORT, "import", importer)
            user_site.set_hook(self)
            site = user_site if user_site.hook else site
        buffer.enter_zone(site, key)
        buffer.import_depth += 1
        if site.is_recorded:
            buffer.write_text(constants.DETAIL, name)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        buffer.import_depth = max(buffer.import_depth - 1, 0)
        if not failed:
            frame = source_location.get_program_frame()
            import_hooks.run_hooks(cpython_compat.get_imported_name(frame))


def _is_importlib_frame(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(cpython_compat.IMPORTLIB_FILE_PREFIX)


def register_call_hook(callable_: object, hook: CallHook) -> None:
    """Hooks a function, method or class, under any name by which the program calls it."""
    target = callees.get_identity(callees.resolve_callee(callable_))
    _hooks_by_identity[id(target)] = (target, hook)


def find_hook(identity: object) -> CallHook | None:
    if entry := _hooks_by_identity.get(id(identity)):
        return entry[1]
    if type(identity) is CodeType:
        for resolve_hook in hook_resolvers:
            if isinstance(hook := resolve_hook(identity), CallHook):
                return hook
    return None


def reset_registry() -> None:
    _hooks_by_identity.clear()
    hook_resolvers.clear()
    call_site_listeners.clear()
    import_hooks.clear_hooks()
    if import_function := cpython_compat.find_import_function():
        register_call_hook(import_function, ImportHook())


reset_hooks.add(reset_registry)
