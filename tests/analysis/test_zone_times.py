from itertools import pairwise

from capture_builder import CaptureBuilder, balanced_events, compute_expected_zones
from hypothesis import given
from hypothesis import strategies as st

from framemeter.analysis.zone_times import compute_zone_times


def compute_covered_ns(events, name, from_ns, to_ns):
    total, covered_to_ns = 0, from_ns
    for zone_name, start, end, *_ in compute_expected_zones(events):
        if zone_name == name and min(end, to_ns) > max(start, covered_to_ns):
            total += min(end, to_ns) - max(start, covered_to_ns)
            covered_to_ns = min(end, to_ns)
    return total


@given(
    balanced_events,
    balanced_events,
    st.integers(1, 12),
    st.sets(st.integers(1, 300_000), min_size=2, max_size=9),
)
def test_recursion_counts_once_and_threads_add_up(
    tmp_path_factory, one, two, chunk_events, boundaries
):
    boundaries = sorted(boundaries)
    builder = CaptureBuilder({"one": one, "two": two}, chunk_events, {"frames": boundaries})
    capture = builder.save(tmp_path_factory.getbasetemp() / "zone-times.fmeter")
    sites = {name: [site.id for site in capture.sites if site.name == name] for name in "abc"}
    times_ns = compute_zone_times(capture, capture.main_series, sites)
    for name in "abc":
        spans = pairwise(boundaries)
        expected = [
            compute_covered_ns(one, name, *span) + compute_covered_ns(two, name, *span)
            for span in spans
        ]
        assert list(times_ns.get(name, [0] * len(expected))) == expected
