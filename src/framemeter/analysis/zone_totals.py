"""Each zone's calls and time over the whole recording, in one pass and bounded memory."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from framemeter.analysis.zone_times import compute_outermost_ns, find_new_calls
from framemeter.reader.capture import Capture
from framemeter.reader.model import FloatArray, Site, Zones

# Each worker holds the decoded columns of a whole batch in memory.
_WORKER_COUNT = 2
_BATCH_EVENTS = 1 << 16


@dataclass(frozen=True)
class ZoneTotal:
    """A muted zone's totals cover the time until it was muted. `total_ms` includes `startup_ms`."""

    site: Site
    calls: int
    total_ms: float
    self_ms: float
    startup_ms: float
    muted: bool


def compute_zone_totals(capture: Capture) -> list[ZoneTotal]:
    """Return the totals of each site that ran, longest first."""
    frames, site_count = capture.main_series, len(capture.sites)
    first_frame_ns = int(frames.start_ns[0]) if len(frames) and frames.number[0] == 0 else 0

    def sum_batch(batch: tuple[int, range]) -> FloatArray:
        thread, indices = batch
        chunks = [capture.read_chunk_events(thread, index, cache=False) for index in indices]
        intact = [chunk for chunk in chunks if chunk]
        segments = [intact] if len(intact) == len(chunks) else [[chunk] for chunk in intact]
        sums = np.zeros((4, site_count))
        for segment in segments:
            sums += _sum_by_site(capture.pair_events(thread, segment), site_count, first_frame_ns)
        return sums

    sums = np.zeros((4, site_count))
    with ThreadPoolExecutor(_WORKER_COUNT) as pool:
        for batch_sums in pool.map(sum_batch, _list_batches(capture), buffersize=2 * _WORKER_COUNT):
            sums += batch_sums
    call_counts, total_ns, self_ns, startup_ns = sums.tolist()
    return [
        ZoneTotal(
            capture.sites[site_id],
            int(call_counts[site_id]),
            total_ns[site_id] / 1e6,
            self_ns[site_id] / 1e6,
            startup_ns[site_id] / 1e6,
            site_id in capture.muted_ns,
        )
        for site_id in np.argsort(-sums[1], kind="stable").tolist()
        if call_counts[site_id] or total_ns[site_id]
    ]


def _list_batches(capture: Capture) -> list[tuple[int, range]]:
    """Return each batch's thread and contiguous chunks. Batching amortizes NumPy's call cost."""
    batches = []
    for thread, chunks in capture.chunks.items():
        first = event_count = 0
        for index, chunk in enumerate(chunks):
            if index > first and (event_count >= _BATCH_EVENTS or not chunk.is_contiguous):
                batches.append((thread, range(first, index)))
                first, event_count = index, 0
            event_count += chunk.header.item_count
        batches.append((thread, range(first, len(chunks))))
    return batches


def _sum_by_site(zones: Zones, site_count: int, first_frame_ns: int) -> FloatArray:
    """Return four rows: call counts, total time, self time and time before `first_frame_ns`."""
    total_ns = compute_outermost_ns(zones)
    sums = np.zeros((4, site_count))
    sums[0] = np.bincount(zones.site[find_new_calls(zones)], minlength=site_count)
    sums[1] = np.bincount(zones.site, total_ns, site_count)
    sums[2] = np.bincount(zones.site, zones.self_ns, site_count)
    if zones.from_ns < first_frame_ns:
        startup_ns = np.clip(first_frame_ns - zones.start_ns, 0, total_ns)
        sums[3] = np.bincount(zones.site, startup_ns, site_count)
    return sums
