from hypothesis import given
from hypothesis import strategies as st

from framemeter.overlay.canvas import Canvas
from framemeter.overlay.font import get_font

coordinates, lengths = st.integers(-12, 24), st.integers(1, 14)


@given(coordinates, coordinates, lengths, lengths, st.booleans())
def test_drawing_matches_setting_each_pixel(x, y, width, height, is_filled):
    canvas, expected = Canvas(0, 0, 16, 10), bytearray(160)
    columns = bytes(7 if is_filled else 1 + index for index in range(width * height))
    if is_filled:
        canvas.fill_rect(x, y, width, height, 7)
    else:
        canvas.paste_columns(x, y, height, columns)
    for index, color in enumerate(columns):
        column, row = x + index // height, y + index % height
        if 0 <= column < 16 and 0 <= row < 10:
            expected[16 * row + column] = color
    assert canvas.pixels == expected


@given(st.text(st.characters(), max_size=30), st.integers(-5, 200), st.sampled_from([1, 1.5, 3]))
def test_any_text_is_drawn_and_fits(text, width, scale):
    font = get_font(scale)
    assert len(font.render_columns(text)) % font.height == 0
    assert font.measure_width(text) >= len(text)
    assert font.measure_width(font.truncate_text(text, width)) <= max(width, 0)


def test_each_ascii_character_has_a_distinct_glyph():
    font = get_font(1)
    assert len({font.render_columns(chr(code)) for code in (*range(32, 127), 0x4E16)}) == 96
    assert font.render_columns("é\ud800") == font.render_columns("e□")
