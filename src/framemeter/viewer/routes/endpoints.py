"""The endpoints that read one capture. The server routes api/NAME to `HANDLERS[NAME]`."""

from collections.abc import Callable

from framemeter.viewer.routes import findings, frames, overview, zones

# A handler takes a `RequestContext`, and then one int or str argument per query parameter.
type Handler = Callable[..., object]

HANDLERS: dict[str, Handler] = {
    "frames": frames.get_frames,
    "frame": frames.get_frame_detail,
    "range": frames.get_range_detail,
    "overview": overview.get_overview,
    "findings": findings.get_findings,
    "index": zones.advance_index,
    "timeline": zones.get_timeline,
    "statistics": zones.get_zone_statistics,
    "zone_times": zones.get_zone_times,
    "search": zones.find_nearest_call,
}
