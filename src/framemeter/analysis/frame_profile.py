"""The self time of each call path in one frame."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from framemeter.format.call_tree import ROOT_PATH, CallTree, fold_recursion
from framemeter.format.schema.kinds import Level, SiteKind
from framemeter.reader.capture import Capture
from framemeter.reader.model import Frames, IntArray, Site, Zones

CALL_KINDS = (SiteKind.FUNCTION, SiteKind.NATIVE, SiteKind.LIBRARY, SiteKind.BLOCKING)
_NAMED_ZONE_KINDS = (SiteKind.ZONE, SiteKind.DECORATED, SiteKind.PHASE)
# Native calls that wait for something other than the GIL.
_BLOCKING_NAMES = frozenset(
    """accept acquire commit connect delay do_handshake execute flush fsync get getaddrinfo
    gethostbyname input join poll print read readinto readline recv recv_into recvfrom select
    sendall sleep system wait waitpid write __enter__""".split()
)
_NON_BLOCKING_PREFIXES = ("dict.", "str.", "bytes.", "pygame.event.")


def may_block(site: Site) -> bool:
    """Return whether a call at `site` may sleep, or wait for I/O or a lock."""
    return site.kind == SiteKind.BLOCKING or (
        site.kind in (SiteKind.NATIVE, SiteKind.LIBRARY)
        and site.name.rpartition(".")[2] in _BLOCKING_NAMES
        and not site.name.startswith(_NON_BLOCKING_PREFIXES)
    )


def fold_imports(tree: CallTree[Site], parent: int, site: Site) -> int | None:
    """Merge the calls, nested imports and library loads made by an import into that import."""
    if tree.sites[parent].kind != SiteKind.IMPORT:
        return None
    is_library_load = site.kind == SiteKind.LOAD and not site.is_user_code
    return parent if site.kind in (*CALL_KINDS, SiteKind.IMPORT) or is_library_load else None


def fold_library_internals(tree: CallTree[Site], parent: int, site: Site) -> int | None:
    """Merge a call that a library makes internally into the call that entered the library."""
    caller = tree.sites[parent]
    is_user_function = caller.kind == SiteKind.FUNCTION and caller.is_user_code
    if is_user_function or caller.kind in _NAMED_ZONE_KINDS:
        return None
    return parent if site.kind in CALL_KINDS and not site.is_user_code else None


@dataclass(frozen=True)
class ProfileSegment:
    """The zones of a contiguous time range, and the call path of each zone."""

    zones: Zones
    paths: list[int]


@dataclass
class FrameProfile:
    """One frame's times by call path. The root's self time is the time outside any zone."""

    segments: list[ProfileSegment] = field(default_factory=list)
    self_ns: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    call_counts: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    # The part of `self_ns` spent in calls that may block.
    blocked_ns: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    # For each path, the time spent with each detail, such as the file name of a load.
    detail_ns: dict[int, dict[str, int]] = field(default_factory=dict)
    unrecorded_ns: int = 0

    def find_path_at(self, time_ns: int) -> int | None:
        """Return the path that was running at `time_ns`, or None if no segment covers that time."""
        for segment in self.segments:
            zones = segment.zones
            if zones.from_ns <= time_ns <= zones.to_ns:
                row = int(np.searchsorted(zones.start_ns, time_ns, "right")) - 1
                while row >= 0 and zones.end_ns[row] < time_ns:
                    row = int(zones.parent[row])
                return segment.paths[row] if row >= 0 else ROOT_PATH
        return None


class FrameProfiler:
    """Builds the profiles of one series' frames. All of them index the same `tree`.

    Imports, library internals and recursion are folded, because time that is spread over many
    paths would not stand out as a cause.
    """

    def __init__(self, capture: Capture, frames: Frames) -> None:
        self.tree = CallTree(capture.sites[0])
        self._capture, self._frames = capture, frames
        self._call_cache: dict[tuple[int, int, bool], tuple[int, bool, bool]] = {}

    def build_profile(self, row: int) -> FrameProfile:
        capture, frames = self._capture, self._frames
        start_ns, end_ns = int(frames.start_ns[row]), int(frames.end_ns[row])
        is_traced = capture.get_level_at(start_ns) == capture.get_level_at(end_ns) == Level.FULL
        profile = FrameProfile(unrecorded_ns=end_ns - start_ns)
        for zones in capture.read_zones(int(frames.thread[row]), start_ns, end_ns):
            self_ns = zones.self_ns
            if not is_traced:
                # A zone left open by a change of level does not show what ran.
                self_ns = np.where(np.isin(zones.site, capture.gc_sites), self_ns, 0)
            paths = self._add_zones(profile, zones, self_ns)
            profile.segments.append(ProfileSegment(zones, paths))
            inside_ns = int(self_ns.sum())
            outside_ns = zones.to_ns - zones.from_ns - inside_ns if is_traced else 0
            profile.self_ns[ROOT_PATH] += outside_ns
            profile.unrecorded_ns -= inside_ns + outside_ns
            for index, detail in zones.details.items():
                path, parent = paths[index], int(zones.parent[index])
                if parent < 0 or paths[parent] != path:
                    detail_ns = profile.detail_ns.setdefault(path, defaultdict(int))
                    detail_ns[detail] += int(zones.end_ns[index] - zones.start_ns[index])
        return profile

    def _add_zones(self, profile: FrameProfile, zones: Zones, self_ns: IntArray) -> list[int]:
        """Add `zones` to `profile`, and return the path of each zone."""
        paths: list[int] = []
        cache, carried_count = self._call_cache, len(zones.carried_start_ns)
        columns = (column.tolist() for column in (zones.parent, zones.site, self_ns, zones.resumed))
        for parent, site_id, zone_ns, is_resumed in zip(*columns, strict=True):
            key = (paths[parent] if parent >= 0 else ROOT_PATH, site_id, parent < carried_count)
            call = cache.get(key)
            if call is None:
                call = cache[key] = self._resolve_call(*key)
            path, has_same_site, is_blocking = call
            paths.append(path)
            profile.self_ns[path] += zone_ns
            if has_same_site and not is_resumed:
                profile.call_counts[path] += 1
            if is_blocking:
                profile.blocked_ns[path] += zone_ns
        return paths

    def _resolve_call(
        self, parent: int, site_id: int, is_parent_carried: bool
    ) -> tuple[int, bool, bool]:
        """Return the call's path, whether that path has the call's site, and `may_block`."""
        site = self._capture.sites[site_id]
        # A library call that began before the frame, such as an engine's loop, keeps its callees.
        folds = () if is_parent_carried else (fold_imports, fold_library_internals)
        path = self.tree.resolve_call(parent, site, (*folds, fold_recursion))
        return path, self.tree.sites[path].id == site_id, may_block(site)
