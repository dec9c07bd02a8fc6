from framemeter.format import constants
from framemeter.format.schema.core import ThreadRecord
from framemeter.format.schema.kinds import SiteKind
from framemeter.recorder.tracing import event_buffer, sites
from framemeter.recorder.tracing.state import read_ticks, state


def test_events_timed_elsewhere_are_recorded_in_order_across_a_long_gap(recorder):
    thread_id, gap_ticks = 1000, 3 << 32
    with recorder():
        state.write_metadata(ThreadRecord(thread_id, "GPU"))
        codes = [constants.ENTER | sites.intern_site(SiteKind.GPU, "pass").id, constants.EXIT] * 300
        start_tick = read_ticks()
        ticks = [start_tick + gap_ticks, *[0] * 599]
        end_tick = event_buffer.write_segment(thread_id, start_tick, ticks, codes, [])
    assert end_tick == start_tick + gap_ticks
    [zones] = recorder.capture.read_zones(thread_id, 0, 10**15)
    assert [recorder.capture.sites[site_id].name for site_id in zones.site] == ["pass"] * 300
