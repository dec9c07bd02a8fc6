from framemeter.graphics.gpu_work import count_primitives


def test_primitive_count_of_each_mode():
    # Points, lines, line loop, line strip, triangles, triangle strip, fan, quads and quad strip.
    assert [count_primitives(mode, 12) for mode in range(9)] == [12, 6, 12, 11, 4, 10, 10, 3, 5]
    assert [count_primitives(5, vertex_count) for vertex_count in (-1, 0, 2, 3)] == [0, 0, 0, 1]
