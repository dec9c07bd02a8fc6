"""A stroke font, so that text is the same on every engine and sharp at every scale.

A glyph is a list of polylines on a grid. Each point is two hexadecimal digits, x and y. Capitals
span y 0 to 8, lowercase letters start at 3, and descenders reach b (11).
"""

import functools
import math
import unicodedata
from itertools import batched, pairwise

from framemeter.overlay.colors import RAMP_LENGTH

_GRID_ROWS = 12
_SPACE_WIDTH = 3
_MAX_CACHED_TEXTS = 256

_STROKES = {
    line[0]: line[2:]
    for line in """\
a 133344 4448 451506071848
b 0008 03334447380808
c 43130407184848
d 4048 431304071848
e 05454433130407 071848
f 30201118 0333
g 434a3b1b 431304071848
h 0008 03334448
i 0308 0000
j 131a0b 1010
k 0008 3306 1548
l 000718
m 08032334 34435364 6468 3438
n 0803334448
o 133344473818070413
p 0b03334447380808
q 4b431304071848
r 0308 052333
s 4313041536473808
t 11172838 0333
u 0307184843
v 032843
w 0318335863
x 0348 4308
y 0328 43281b0b
z 03430848
A 083068 1656
B 0008485755440444 0030414334
C 514010010718 184857
D 00305256380800
E 40000848 0434
F 400008 0434
G 5140100107 07184857553555
H 0008 5058 0454
I 0020 1018 0828
J 10303728 2808
K 0008 4004 1458
L 000848
M 0800356068
N 08005850
O 104051574818070110
P 0800304144 443505
Q 104051574818070110 3659
R 080030414334 3404 2458
S 5140100103 03144455574818 1807
T 0040 2028
U 000718485750
V 003860
W 0028426880
X 0058 5008
Y 002440 2428
Z 00500858
0 103041473818070110
1 022028 0848
2 01103041430708 0848
3 0110304143 4334 14344547381807
4 3830050646
5 400003334447381807
6 3020020718384745340404
7 00404118
8 1030414334140301 0110 1405071838474534
9 1828464130100103 031444
! 0005 0808
" 0002 2022
# 2117 4137 0353 0555
$ 4111020314344546 463707 2029
% 0020230300 4565684845 6008
& 5812112031320507 07183855
' 0002
( 20020729
) 00222709
* 2125 0244 4204
+ 2226 0444
, 171809
- 0535
. 1818
/ 3009
: 0303 0808
; 1313 171809
< 420446
= 0343 0646
> 024406
? 0110304142 422425 2828
@ 5919080211516265 65464323252646
[ 20000929
\\ 0039
] 00202909
^ 032043
_ 0949
` 0011
{ 3020111304151829 2939
| 0009
} 0010212334252819 1909
~ 05143544
… 0808 3838 6868
× 0347 4307
· 0505
— 0565
□ 0141480801""".splitlines()
}


class Font:
    """Renders text as coverage below `RAMP_LENGTH`, in column-major order so that glyphs join.

    `scale` is both the size of a grid step and the width of a stroke, in pixels.
    """

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self.height = self._snap_to_pixel(_GRID_ROWS - 1) + math.ceil(scale)
        self._glyph_gap = bytes(self.height * round(1.2 * scale))
        self._glyphs = {" ": bytes(self.height * round(_SPACE_WIDTH * scale))}
        # A text is measured, truncated and drawn, and labels recur in each redraw.
        self.render_columns = functools.lru_cache(_MAX_CACHED_TEXTS)(self._join_glyphs)

    def _join_glyphs(self, text: str) -> bytes:
        glyphs = self._glyphs
        return b"".join([glyphs.get(character) or self._add_glyph(character) for character in text])

    def measure_width(self, text: str) -> int:
        return len(self.render_columns(text)) // self.height

    def truncate_text(self, text: str, max_width: int) -> str:
        """Return `text`, shortened with an ellipsis if it is wider than `max_width` pixels."""
        if self.measure_width(text) <= max_width:
            return text
        remaining_width = max_width - self.measure_width("…")
        for length, character in enumerate(text):
            remaining_width -= self.measure_width(character)
            if remaining_width < 0:
                return text[:length] + "…" if length else ""
        return ""

    def _add_glyph(self, character: str) -> bytes:
        if character in _STROKES:
            glyph = self._rasterize_strokes(_STROKES[character]) + self._glyph_gap
        else:
            base_character = unicodedata.normalize("NFKD", character)[0]
            glyph = self.render_columns(base_character if base_character in _STROKES else "□")
        self._glyphs[character] = glyph
        return glyph

    def _snap_to_pixel(self, coordinate: int) -> int:
        return int(coordinate * self._scale + 0.5)

    def _parse_polyline(self, text: str) -> list[complex]:
        coordinates = [self._snap_to_pixel(int(digit, 16)) for digit in text]
        return [complex(x, y) for x, y in batched(coordinates, 2, strict=True)]

    def _rasterize_strokes(self, strokes: str) -> bytes:
        polylines = [self._parse_polyline(text) for text in strokes.split()]
        stroke_pixels = math.ceil(self._scale)
        width = int(max(point.real for line in polylines for point in line)) + stroke_pixels
        bitmap = bytearray(width * self.height)
        # A stroke's left and top edges lie on pixel edges, which keeps vertical strokes sharp.
        offset = complex(1, 1) * (self._scale - 1) / 2
        for line in polylines:
            for start, end in pairwise(line):
                vector = end - start
                xs, ys = sorted((start.real, end.real)), sorted((start.imag, end.imag))
                for x in range(int(xs[0]), int(xs[1]) + stroke_pixels):
                    for y in range(int(ys[0]), int(ys[1]) + stroke_pixels):
                        point = complex(x, y) - start - offset
                        nearest = vector * min(max((point / vector).real, 0), 1) if vector else 0
                        coverage = min(self._scale / 2 + 0.5 - abs(point - nearest), 1)
                        index = x * self.height + y
                        bitmap[index] = max(bitmap[index], round(coverage * (RAMP_LENGTH - 1)))
        return bytes(bitmap)


@functools.cache
def get_font(scale: float) -> Font:
    return Font(scale)
