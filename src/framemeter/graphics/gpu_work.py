"""Describes a draw call of either graphics API: its primitives, and the zones that made it."""

from framemeter.format import constants
from framemeter.format.schema.kinds import SiteKind
from framemeter.recorder.tracing import sites, threads
from framemeter.recorder.tracing.sites import TracedSite

# The vertex count to which the `tiny` experiment shortens a draw call.
TINY_VERTEX_COUNT = 3

_OPERAND_MASK = (1 << constants.OPERAND_BITS) - 1
_NATIVE = SiteKind.NATIVE
# By GL mode, the vertices in the first primitive and in each later one. A patch's count varies.
_VERTEX_COUNTS = {
    0x0: (1, 1),  # GL_POINTS
    0x1: (2, 2),  # GL_LINES
    0x2: (1, 1),  # GL_LINE_LOOP
    0x3: (2, 1),  # GL_LINE_STRIP
    0x4: (3, 3),  # GL_TRIANGLES
    0x5: (3, 1),  # GL_TRIANGLE_STRIP
    0x6: (3, 1),  # GL_TRIANGLE_FAN
    0x7: (4, 4),  # GL_QUADS
    0x8: (4, 2),  # GL_QUAD_STRIP
    0x9: (3, 1),  # GL_POLYGON
    0xA: (4, 4),  # GL_LINES_ADJACENCY
    0xB: (4, 1),  # GL_LINE_STRIP_ADJACENCY
    0xC: (6, 6),  # GL_TRIANGLES_ADJACENCY
    0xD: (6, 2),  # GL_TRIANGLE_STRIP_ADJACENCY
}


def count_primitives(mode: int, vertex_count: int) -> int:
    counts = _VERTEX_COUNTS.get(mode)
    if counts is None or vertex_count < counts[0]:
        return 0
    return 1 + (vertex_count - counts[0]) // counts[1]


def list_open_user_zones() -> list[TracedSite]:
    """Return the open zones of user code and of its calls into libraries, outermost first."""
    buffer = threads.get_current_buffer()
    zones = []
    for depth in range(1, buffer.depth + 1):
        # The entry names the calling line, whereas the zone's site is the library's function.
        site = sites.table[buffer.entries[depth] & _OPERAND_MASK]
        if site.is_manual or (site.is_user_code and site.kind != _NATIVE):
            zones.append(site)
    return zones


def hash_open_user_zones() -> int:
    result = 1
    for site in list_open_user_zones():
        result = (result * 65_599 + site.id) % 70_368_744_177_643
    return result
