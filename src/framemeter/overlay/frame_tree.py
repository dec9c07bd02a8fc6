"""One frame's zones as a call tree, and the main cause of a hitch."""

import contextlib
import os
from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter

from framemeter.format.call_tree import ROOT_PATH, CallNode, CallTree
from framemeter.format.display_text import format_qualified_name
from framemeter.format.schema.kinds import SiteKind
from framemeter.recorder.history import ZoneSummary, summarize_frame
from framemeter.recorder.tracing import frames
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.sites import TracedSite

# Decoding more events than this would itself stall the program.
_MAX_EVENTS = 20_000
_CPU_BOUND_KINDS = (SiteKind.FUNCTION, SiteKind.DECORATED, SiteKind.ZONE, SiteKind.PHASE)

# Its times are in milliseconds. The root has no site.
type ZoneNode = CallNode[TracedSite | None]


class ZonesUnavailableError(Exception):
    """A frame's zones cannot be listed. The message is shown in their place."""


@dataclass(frozen=True)
class RetainedFrame:
    """A frame and its event segments, which the recorder would otherwise soon release."""

    frame: FinishedFrame
    segments: list[Segment] | None


@dataclass(frozen=True)
class ZoneCaption:
    name: str
    location: str = ""


def retain_frame(frame: FinishedFrame) -> RetainedFrame:
    """The recorder keeps the segments of the slowest frames for longer than the others."""
    retained = (segments for *_, slow, segments in frames.main_series.slowest if slow is frame)
    return RetainedFrame(frame, next(retained, None) or frame.segments)


class FrameTree:
    """The zones of one frame, merged by call path. Raises `ZonesUnavailableError`."""

    def __init__(self, retained: RetainedFrame) -> None:
        if sum(segment.count for segment in retained.segments or ()) > _MAX_EVENTS:
            raise ZonesUnavailableError("too many zones to show: see the report")
        summary = summarize_frame(retained.frame, retained.segments)
        zones = summary.zones()
        if zones is None:
            raise ZonesUnavailableError("its zones are not in memory")
        self._call_tree: CallTree[TracedSite | None] = CallTree(None)
        self._zones_by_path: defaultdict[int, list[ZoneSummary]] = defaultdict(list)
        self_ms = defaultdict(float, {ROOT_PATH: summary.frame_ms})
        open_paths = [ROOT_PATH]
        for zone in zones:
            del open_paths[zone.depth + 1 :]
            path = self._call_tree.resolve_call(open_paths[-1], zone.site)
            self._zones_by_path[path].append(zone)
            self_ms[path] += zone.duration_ms
            self_ms[open_paths[-1]] -= zone.duration_ms
            open_paths.append(path)
        self.root = self._call_tree.build_nodes(self_ms)

    def list_rows(self) -> list[tuple[int, ZoneNode]]:
        """Return each node and its depth, without the zones that only enclose the main loop."""
        max_self_ms = 0.01 * self.root.total_time
        root = self.root.skip_wrappers(
            lambda node: len(node.children) == 1 and node.self_time <= max_self_ms
        )
        return [(depth - 1, node) for depth, node in root.iterate_depth_first() if depth]

    def get_call_count(self, node: ZoneNode) -> int:
        return len(self._zones_by_path[node.path])

    def format_location(self, node: ZoneNode) -> str:
        """Return the innermost line of user code on the path of `node`, or an empty string."""
        for path in self._call_tree.get_lineage(node.path):
            if (site := self._call_tree.sites[path]) and site.is_user_code:
                return f"{os.path.basename(site.file)}:{site.line}"
        return ""

    def format_name(self, node: ZoneNode) -> str:
        """Return the name of `node`, with the detail of its longest call."""
        if node.site is None:
            return "code outside any zone"
        name = format_qualified_name(node.site.name).replace("<module>", "top-level code")
        detail = max(self._zones_by_path[node.path], key=attrgetter("duration_ms")).detail
        if detail is None:
            return name
        if node.site.kind == SiteKind.LOAD:
            return f'{name}("{os.path.basename(detail)}")'
        return f"{name} {detail}"


def find_hitch_cause(hitch: RetainedFrame, baseline: RetainedFrame) -> ZoneCaption:
    """Return the zone whose self time in `hitch` most exceeds its self time in `baseline`."""
    try:
        tree = FrameTree(hitch)
    except ZonesUnavailableError as error:
        return ZoneCaption(str(error))
    extra_ms: defaultdict[TracedSite | None, float] = defaultdict(float)
    with contextlib.suppress(ZonesUnavailableError):
        for _, node in FrameTree(baseline).root.iterate_depth_first():
            extra_ms[node.site] -= node.self_time
    nodes = [tree.root]
    for node in nodes:  # grows into a list of all nodes that are not inside overhead
        extra_ms[node.site] += node.self_time
        nodes += [child for child in node.children if _get_kind(child) != SiteKind.OVERHEAD]
    cause = max(nodes, key=lambda node: (extra_ms[node.site], node.self_time))
    kind = _get_kind(cause)
    name = "garbage collection" if kind == SiteKind.GC else tree.format_name(cause)
    was_off_cpu = 0 <= hitch.frame.cpu_ns / 1e6 < cause.self_time / 2
    if kind == SiteKind.WAIT or (kind in _CPU_BOUND_KINDS and was_off_cpu):
        name = f"held up in {name}"
    return ZoneCaption(name, tree.format_location(cause))


def _get_kind(node: ZoneNode) -> SiteKind:
    return node.site.kind if node.site else SiteKind.FUNCTION
