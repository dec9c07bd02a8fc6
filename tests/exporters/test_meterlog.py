from capture_builder import ODD_NAMES, balanced_events, compute_expected_zones, make_zone
from exporters import logs
from hypothesis import given
from hypothesis import strategies as st

from framemeter.format import meter_log
from framemeter.format.constants import ACCUMULATE, ACCUMULATED, ENTER, INFO


def format_logs(events, batch_size=1000, ticks_per_us=1, end=10_000):
    """Return the text of MeterLog.txt and of MeterEvents.txt."""
    formatter = meter_log.MeterLogFormatter(meter_log.SiteNameCache(str), 0, ticks_per_us)
    pieces = [(meter_log.format_header(),) * 2]
    for first in range(0, len(events), batch_size):
        formatter.add_events(
            [(t, op, name, name) for t, op, name in events[first : first + batch_size]]
        )
        pieces.append(formatter.pop_text())
    formatter.close_all(end)
    return ["".join(texts) for texts in zip(*pieces, formatter.pop_text(), strict=True)]


def format_rows(events):
    return [text.splitlines()[1:] for text in format_logs(events)]


def make_accumulator(name, start, end, *children):
    events = [event for part in children for event in part]
    return [(start, ACCUMULATE, name), *events, (end, ACCUMULATED, name)]


def test_log_and_events_layout():
    sprites = make_accumulator(
        "Render.Sprite",
        15,
        400,
        make_zone("Render.Sprite", 20, 30),
        [(40, INFO, "drawing layer 'trees'")],
        make_zone("Render.Sprite", 50, 350),
    )
    log, events = format_logs(
        make_zone("Game.Frame", 0, 470, make_zone("Game.Render", 12, 462, sprites))
    )
    assert log == (
        "Starting meter report for Frame Processing; starting event 0; units are usecs\n"
        "0 Enter Game.Frame\n"
        "12 |-Enter Game.Render\n"
        "15 |-|-Enter *Render.Sprite\n"
        "40 |-|-Info drawing layer 'trees'\n"
        "310 |-|-Exit *Render.Sprite\n"
        "450 |-Exit Game.Render\n"
        "470 Exit Game.Frame\n"
    )
    assert events.splitlines()[3:10] == [
        "15 |-|-Enter *Render.Sprite",
        "20 |-|-Enter Render.Sprite",
        "10 |-|-Exit Render.Sprite",
        "40 |-|-Info drawing layer 'trees'",
        "50 |-|-Enter Render.Sprite",
        "300 |-|-Exit Render.Sprite",
        "310 |-|-Exit *Render.Sprite",
    ]


def test_only_short_zones_without_children_are_omitted():
    log, events = format_rows(
        make_zone("short", 0, 2)
        + make_zone("three", 10, 13)
        + make_zone("says", 20, 21, [(20, INFO, "hi")])
        + make_zone("holds", 30, 32, make_zone("short", 30, 31))
    )
    assert log == [
        *["10 Enter three", "3 Exit three"],
        *["20 Enter says", "20 |-Info hi", "1 Exit says"],
        *["30 Enter holds", "2 Exit holds"],
    ]
    assert len(events) == len(log) + 4


def test_an_accumulating_meter_starts_at_zero_each_time():
    accumulator = make_accumulator("a", 0, 50, make_zone("a", 10, 11), make_zone("a", 20, 22))
    log, _ = format_rows(accumulator + make_accumulator("a", 60, 61) + make_zone("a", 70, 80))
    assert log == ["0 Enter *a", "3 Exit *a", "60 Enter *a", "0 Exit *a", "70 Enter a", "10 Exit a"]


def test_accumulated_recursion_counts_once_and_nested_zones_are_logged():
    call = make_zone("a", 10, 90, make_zone("a", 20, 80, make_zone("b", 30, 40)))
    log, events = format_rows(make_accumulator("a", 0, 100, call))
    assert log == ["0 Enter *a", "30 Enter b", "10 Exit b", "80 Exit *a"]
    assert "30 |-|-Enter b" in events


def test_open_zones_are_closed_at_the_end_and_unmatched_exits_are_ignored():
    events = [(0, ACCUMULATED, "b"), (0, ACCUMULATE, "a"), (5, ENTER, "b"), (9_000, ENTER, "a")]
    assert format_rows(events)[0] == ["0 Enter *a", "5 Enter b", "9995 Exit b", "1000 Exit *a"]


def test_odd_names_are_escaped():
    events = [e for name in ODD_NAMES for e in make_zone(name, 0, 5, [(0, INFO, name)])]
    for text in format_logs(events):
        rows = logs.parse_sections(text.encode().decode())["Frame Processing"]
        assert len(rows) == len(events)
        assert {"two\\nlines", "🚀 é", "\\x1b[31mred\\x00", "\\*star"} <= {
            *logs.get_names(rows, "Exit")
        }


@given(balanced_events, st.integers(1, 9))
def test_rows_match_the_zones_for_any_batch_size(events, batch_size):
    log, all_events = format_logs(events, batch_size, ticks_per_us=1000)
    assert [log, all_events] == format_logs(events, ticks_per_us=1000)
    zones = compute_expected_zones(events)
    depths = [zone[3] for zone in zones[1:]] + [0] * bool(zones)
    kept = [
        z
        for z, next_depth in zip(zones, depths, strict=True)
        if next_depth > z[3] or z[2] - z[1] >= 3e3
    ]
    for text, expected in ((log, kept), (all_events, zones)):
        rows = logs.parse_sections(text)["Frame Processing"]
        entered = [(n, depth, name) for n, depth, action, name in rows if action == "Enter"]
        assert entered == [(start // 1000, depth, name) for name, start, _, depth, _ in expected]
        durations = sorted(n for n, _, action, _ in rows if action == "Exit")
        assert durations == sorted((end - start) // 1000 for _, start, end, _, _ in expected)
