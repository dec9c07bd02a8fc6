from framemeter.reader.tick_converter import TickConverter


def test_times_are_interpolated_between_anchors_and_extrapolated_at_the_mean_rate():
    clock = TickConverter(first_tick=1000)
    clock.add_anchor(1100, 300)
    assert clock.convert_ticks([1000, 1050]).tolist() == [0, 150]
    clock.add_anchor(1200, 400)
    assert clock.convert_ticks([1050, 1150, 1300]).tolist() == [150, 350, 600]


def test_an_anchor_that_goes_back_in_ticks_or_time_is_ignored():
    clock = TickConverter(first_tick=0)
    for tick, time_ns in ((100, 200), (100, 500), (150, 200)):
        clock.add_anchor(tick, time_ns)
    assert (clock.last_anchor_ns, clock.convert_ticks(150)) == (200, 300)
