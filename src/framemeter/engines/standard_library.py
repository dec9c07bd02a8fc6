"""Hooks for the standard library, which every recording has: files, sleeps and asyncio."""

import time

from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import source_location
from framemeter.instrumentation.dotted_names import resolve_dotted_name
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.recorder.tracing import pacing
from framemeter.recorder.tracing.call_hooks import LoadHook, register_call_hook
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite

_SELECT_CALLS = """selectors:DefaultSelector.select selectors:SelectSelector.select
    asyncio.windows_events:IocpProactor.select""".split()


class _SelectHook(pacing.WaitHook):
    """A selector's `select`, which is a wait only when asyncio's event loop calls it."""

    kind = SiteKind.BLOCKING

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        caller = source_location.get_program_frame().f_back
        if caller and caller.f_code.co_name == "_run_once":
            site = site.get_alternate_site(SiteKind.WAIT)
        super().on_enter(buffer, site, key, callee, first_argument)


def install_hooks() -> None:
    register_call_hook(open, LoadHook())
    register_call_hook(time.sleep, pacing.SleepHook())
    when_imported("asyncio", _install_asyncio_hooks)


def _install_asyncio_hooks(module_name: str) -> None:
    for function in filter(None, map(resolve_dotted_name, _SELECT_CALLS)):
        register_call_hook(function, _SelectHook())
