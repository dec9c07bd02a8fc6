"""The endpoint that the page polls for a capture's metadata, threads and sites."""

import os

from framemeter.format.display_text import format_qualified_name
from framemeter.format.records import CaptureError
from framemeter.reader.warnings import WarningKind, list_warnings
from framemeter.viewer.capture_view import CaptureFileWatcher, CaptureView
from framemeter.viewer.responses import CaptureState, WaitingState


def get_state(
    watcher: CaptureFileWatcher, epoch: int, first_site: int
) -> CaptureState | WaitingState:
    """Omit the sites before `first_site`, which the page has, if its `epoch` is still current."""
    try:
        if (view := watcher.refresh_view()) is None:
            return WaitingState(waiting_reason=None)
    except (OSError, CaptureError) as error:
        return WaitingState(waiting_reason=str(error))
    return describe_capture(view, watcher.epoch, first_site if epoch == watcher.epoch else 0)


def describe_capture(view: CaptureView, epoch: int, first_site: int) -> CaptureState:
    capture = view.capture
    return {
        "epoch": epoch,
        "file": os.path.basename(capture.path),
        "program": capture.info.program or "",
        "engine": capture.info.engine or "",
        "run_id": str(capture.info.started),
        "is_live": view.is_live,
        "duration_ns": capture.duration_ns,
        "levels": sorted({change.level for change in capture.levels}),
        "warnings": [
            warning.message
            for warning in list_warnings(capture, capture.main_series)
            if not (view.is_live and warning.kind is WarningKind.NO_END_MARK)
        ],
        "main_series": list(capture.series).index(capture.main_series.name),
        "series": [
            {"name": name, "frame_count": view.count_ready_frames(series)}
            for series, name in enumerate(capture.series)
        ],
        "threads": [
            {"id": thread, "name": capture.threads[thread]} for thread in sorted(capture.chunks)
        ],
        "first_site": first_site,
        "sites": [
            {
                "name": format_qualified_name(site.name),
                "kind": site.kind,
                "location": f"{capture.get_relative_path(site)}:{site.line}" if site.file else "",
                "is_user_code": site.is_user_code,
            }
            for site in capture.sites[first_site:]
        ],
        "embedded_rows": None,
    }
