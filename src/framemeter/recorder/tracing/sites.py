"""Sites: the names and source locations under which zones are recorded, and the muting rule."""

from array import array

from framemeter.format.constants import ENTER, MAX_SITES
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import native, source_location
from framemeter.instrumentation.unpatched import thread as _thread
from framemeter.recorder.tracing import deferred_imports
from framemeter.recorder.tracing.state import reset_hooks, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

MAX_NAME_LENGTH = 256
# Names that a program generates at run time must leave ids for those in its source files.
MAX_DYNAMIC_SITES = 50_000

# Muting is decided after each window of this many calls.
WINDOW_CALLS = 100
SHORT_CALL_NS = 20_000
HOT_CALLS_PER_SECOND = 150
# Above this rate even long zones would make the capture too large.
FLOOD_CALLS_PER_SECOND = 6000
FLOOD_WINDOWS = 20

# Flags of a stack entry. Closing a zone with the first flag only updates its site's muting
# statistics, and the second flag skips even that.
FAST_PATH_FLAG = 1 << 33
NO_STATISTICS_FLAG = 1 << 32
# The stack entry of each site that uses the fast path, or 0, indexed by site id.
fast_path_entries = array("q", [0]) * MAX_SITES

_PYTHON_KINDS = (SiteKind.FUNCTION, SiteKind.LIBRARY)
_NEVER_MUTED = (
    SiteKind.ZONE,
    SiteKind.DECORATED,
    SiteKind.GC,
    SiteKind.PRESENT,
    SiteKind.WAIT,
    SiteKind.PHASE,
    SiteKind.OVERHEAD,
)


class TracedSite:
    """For a call, `name` is the callee, and `function` is the caller at `file` and `line`."""

    def __init__(
        self, id: int, kind: str, name: str, file: str, line: int, function: str, category: str
    ) -> None:
        self.id = id
        # Calling the enum runs Python code, which would be recorded as the program's.
        self.kind = kind = kind if isinstance(kind, SiteKind) else SiteKind(kind)
        self.name = name
        self.file = file
        self.line = line
        self.function = function
        self.category = category
        self.is_user_code = bool(file) and source_location.is_user_code(file)
        self.is_manual = kind is SiteKind.ZONE
        self.is_coroutine = False
        self.counts_yields = False  # a generator whose yields a native call may be counting
        self.hook: Any = None  # a hook of `call_hooks`, which imports this module
        self.callee: TracedSite | None = None  # for a call into a library, the function's own site
        self.alternate_site: TracedSite | None = None
        self.reset_statistics()

    def reset_statistics(self) -> None:
        self.is_muted = False
        self.was_slow = False
        self.call_count = 0
        self.total_ticks = self.child_ticks = 0
        self.is_called_by_user_code = False
        self.flood_window_count = 0
        self.window_start_tick = self.flood_start_tick = native.read_ticks()
        self.update_flags()

    def update_flags(self) -> None:
        """Computes the flags that the hot path would otherwise derive in every call."""
        if self.kind is SiteKind.ROOT:
            self.is_recorded = False
        elif self.kind is SiteKind.GC:
            self.is_recorded = state.is_counting
        elif self.kind in _NEVER_MUTED:
            self.is_recorded = state.is_tracing and not self.is_muted
        else:
            self.is_recorded = state.is_tracing and state.auto and not self.is_muted
        self.can_mute = self.kind not in _NEVER_MUTED and not (
            state.all_calls and self.kind in _PYTHON_KINDS
        )
        self.uses_fast_path = self.is_recorded and self.hook is None and not self.is_coroutine
        # The stack entry of an open zone is its event's code, with flags in the upper bits.
        self.stack_entry = self.id | (ENTER if self.is_recorded else 0)
        if self.uses_fast_path:
            self.stack_entry |= (
                FAST_PATH_FLAG if self.can_mute else FAST_PATH_FLAG | NO_STATISTICS_FLAG
            )
        fast_path_entries[self.id] = self.stack_entry if self.uses_fast_path else 0

    def evaluate_window(self, now_tick: int) -> bool:
        """Applies the muting rule to the last window of calls, and returns whether it muted."""
        call_count = self.call_count
        elapsed_ticks = self.total_ticks
        if self.kind is SiteKind.FUNCTION and not (
            self.is_user_code or self.is_called_by_user_code
        ):
            # A library's internal function may only forward the call, so its self time decides.
            elapsed_ticks -= self.child_ticks
        is_short = elapsed_ticks < call_count * state.convert_to_ticks(SHORT_CALL_NS)
        hot_window_ticks = call_count * state.convert_to_ticks(1e9 / HOT_CALLS_PER_SECOND)
        is_hot = now_tick - self.window_start_tick < hot_window_ticks
        self.call_count = self.total_ticks = self.child_ticks = 0
        self.window_start_tick = now_tick
        if self.is_muted or not self.can_mute:
            return False
        self.was_slow = self.was_slow or not is_short
        # User functions that run once per frame give the call tree its structure, and cost little.
        is_significant = self.was_slow or (self.is_user_code and self.kind is SiteKind.FUNCTION)
        should_mute = is_short and self.hook is None and (is_hot or not is_significant)
        self.flood_window_count += 1
        if self.flood_window_count == FLOOD_WINDOWS:
            flood_ns = 1e9 * FLOOD_WINDOWS * WINDOW_CALLS / FLOOD_CALLS_PER_SECOND
            flood_ticks = state.convert_to_ticks(flood_ns)
            should_mute = should_mute or now_tick - self.flood_start_tick < flood_ticks
            self.flood_window_count = 0
            self.flood_start_tick = now_tick
        if should_mute:
            self.mute_calls(now_tick)
        return should_mute

    def mute_calls(self, now_tick: int) -> None:
        self.is_muted = True
        self.update_flags()
        state.write_metadata(deferred_imports.schema.MutedSiteRecord(self.id, now_tick))

    def get_alternate_site(self, kind: str) -> TracedSite:
        """Returns the same call site with another `kind`, as for a sleep that paces the loop."""
        site = self.alternate_site
        if site is None or site.kind != kind or site.hook is not self.hook:
            site = self.alternate_site = intern_site(
                kind, self.name, self.file, self.line, self.function
            )
            site.set_hook(self.hook)
        return site

    def set_hook(self, hook: object) -> None:
        if self is not OVERFLOW:
            self.hook = hook
            self.update_flags()


ROOT = TracedSite(0, SiteKind.ROOT, "", "", 0, "", "")
OVERFLOW = TracedSite(1, SiteKind.FUNCTION, "(too many names)", "", 0, "", "")
table = [ROOT, OVERFLOW]
_sites_by_identity: dict[tuple[str, str, str, int, str, str], TracedSite] = {}
lock = _thread.RLock()


def intern_site(
    kind: str, name: str, file: str = "", line: int = 0, function: str = "", category: str = ""
) -> TracedSite:
    """Returns the unique site with these fields, so that recompiled code adds no sites."""
    identity = (
        kind,
        truncate_text(name),
        file,
        line,
        truncate_text(function),
        truncate_text(category),
    )
    site = _sites_by_identity.get(identity)
    if site is not None:
        return site
    with lock:
        site = _sites_by_identity.get(identity)
        while site is None:
            limit = (
                MAX_DYNAMIC_SITES if kind == SiteKind.ZONE or file.startswith("<") else MAX_SITES
            )
            if len(table) >= limit:
                state.count_usage_error(
                    f'names past the limit of {limit:,} became "{OVERFLOW.name}"'
                )
                return OVERFLOW
            site = TracedSite(len(table), *identity)
            # A signal handler or a finalizer may have taken this id meanwhile.
            if site.id == len(table):
                table.append(site)
                _sites_by_identity[identity] = site
            else:
                table[site.id].update_flags()
                site = None
    if site.is_user_code and state.source_file_listener is not None:
        state.source_file_listener(file)
    return site


def intern_site_at_frame(
    kind: str, name: str, frame: FrameType | None, category: str = ""
) -> TracedSite:
    """Returns the site at the current line of `frame`, or with no location if that is None."""
    if frame is None:
        return intern_site(kind, name, "", 0, "", category)
    code = frame.f_code
    return intern_site(
        kind, name, code.co_filename, frame.f_lineno or 0, code.co_qualname, category
    )


def truncate_text(text: str, limit: int = MAX_NAME_LENGTH) -> str:
    return str.__str__(text) if len(text) <= limit else text[: limit - 1] + "…"


def _reset_sites() -> None:
    for site in table:
        site.reset_statistics()


reset_hooks.add(_reset_sites)
