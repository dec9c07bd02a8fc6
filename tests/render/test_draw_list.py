import gc
import sys
import weakref
from pathlib import Path

import pygame
import pytest

from framemeter.render import DrawList

VIEW = (0, 0, 100, 100)


def get_visible_textures(world, view=VIEW):
    return [item.texture for batch in world.batches(view) for item in batch.items]


@pytest.fixture(params=[0, 200], ids=["small", "large"])
def world(request):
    world = DrawList()
    for index in range(request.param):
        world.add("far", (5000 + index, 0, 1, 1))
    return world


def test_culls_items_outside_the_view(world):
    for name, rect in {
        "touches the left": (-10, 0, 10, 10),
        "touches the right": (100, 0, 10, 10),
        "touches the top": (0, -10, 10, 10),
        "touches the bottom": (0, 100, 10, 10),
        "corner": (-9.5, -9.5, 10, 10),
        "background": (-1e9, -1e9, 2e9, 2e9),
        "nowhere": (float("nan"), 0, 10, 10),
    }.items():
        world.add(name, rect)
    assert get_visible_textures(world) == ["corner", "background"]
    assert get_visible_textures(world, (-1e8, 1e8, 100, 100)) == ["background"]
    assert get_visible_textures(world, (0, 0, 0, 100)) == []


def test_culling_follows_a_moving_camera():
    world = DrawList()
    for index in range(1000):
        world.add(index, (index * 10, 0, 10, 10))
    for left in [*range(0, 400, 10), 9000, 20, *range(400, 0, -30)]:
        assert get_visible_textures(world, (left, 0, 100, 100)) == list(
            range(left // 10, left // 10 + 10)
        )


def test_nested_clips_are_intersected(world):
    outer = world.group(clip=(10, 10, 50, 50))
    inner = outer.group(clip=(40, 40, 500, 500), offset=(40, 40))
    inner.add("inside both", (5, 6, 4, 4))
    inner.add("outside the outer", (30, 30, 4, 4))
    [batch] = world.batches((-5, 0, 100, 100))
    assert (batch.clip, batch.rects.tolist()) == ((45, 40, 20, 20), [[50, 46, 4, 4]])


def test_children_of_a_clipped_group_are_not_visited(world):
    def record_call(frame, event, argument):
        calls.append(event)

    def count_calls():
        calls.clear()
        clipped_group.add("overlaps the view", VIEW)
        sys.setprofile(record_call)
        try:
            assert get_visible_textures(world) == []
        finally:
            sys.setprofile(None)
        return len(calls)

    calls, clipped_group = [], world.group(clip=(500, 500, 10, 10))
    baseline_count = count_calls()
    for _ in range(1000):
        clipped_group.group().add("overlaps the view", VIEW)
    assert count_calls() < baseline_count + 1000


def test_batches_are_cached_until_a_change(world):
    group = world.group()
    item = group.add("a", (0, 0, 5, 5))
    changes = [
        lambda: item.move_to(1, 1),
        *(
            lambda name=name: setattr(item, name, 1)
            for name in "texture depth state opaque data".split()
        ),
        lambda: setattr(group, "offset", (1, 1)),
        lambda: setattr(group, "clip", VIEW),
        lambda: group.add("b", (0, 0, 5, 5)),
        lambda: setattr(item, "visible", False),
        item.remove,
        group.clear,
    ]
    for change in changes:
        cached = world.batches(VIEW)
        assert world.batches(list(VIEW)) is cached
        change()
        assert world.batches(VIEW) is not cached


def test_detects_in_place_change_of_the_view(world):
    world.add("a", pygame.FRect(0, 0, 5, 5))
    camera = pygame.Rect(VIEW)
    assert get_visible_textures(world, camera) == ["a"]
    camera.x = 5
    assert get_visible_textures(world, camera) == []


def test_removed_item_does_not_affect_its_reused_slot(world):
    old = world.add("old", (0, 0, 5, 5))
    world.add("kept", (0, 0, 5, 5))
    old.remove()
    world.add("new", (0, 0, 5, 5))
    old.move_to(900, 900)
    old.texture, old.visible = "changed", False
    old.remove()
    assert get_visible_textures(world) == ["kept", "new"]
    assert old.rect == (900, 900, 5, 5)


def test_removed_item_releases_its_texture(world):
    texture = pygame.Surface((1, 1))
    item, reference = world.add(texture, VIEW), weakref.ref(texture)
    world.batches(VIEW)
    item.remove()
    world.batches(VIEW)
    del item, texture
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("rect", [(0, 0), ("0", "0", "5", "5"), (0, 0, None, 5)])
def test_invalid_rectangle_leaves_the_list_unchanged(world, rect):
    with pytest.raises((TypeError, ValueError)):
        world.add("bad", rect)
    world.add("good", (0, 0, 5, 5))
    assert get_visible_textures(world) == ["good"]


def test_tree_can_be_deeper_than_the_recursion_limit():
    world = group = DrawList()
    for _ in range(3000):
        group = group.group(clip=VIEW)
    group.add("deep", VIEW)
    assert get_visible_textures(world) == ["deep"]


@pytest.mark.parametrize(
    ("sort", "batches"),
    [
        ("submitted", ["a", "b", "a", "c", "c"]),
        ("texture", ["aa", "b", "c", "c"]),
        ("back_to_front", ["c", "c", "aa", "b"]),
        ("front_to_back", ["b", "aa", "c", "c"]),
    ],
)
def test_sort_modes(sort, batches):
    world = DrawList(sort)
    for depth, name in [(3, "a"), (1, "b"), (2, "a")]:
        world.add(name, (depth * 10, 0, 10, 10), depth=depth, opaque=True)
    world.add("c", VIEW, depth=4)
    world.add("c", VIEW, depth=4, state="additive")
    assert ["".join(i.texture for i in batch.items) for batch in world.batches(VIEW)] == batches


def test_opaque_items_are_front_to_back_and_others_back_to_front():
    world = DrawList("front_to_back")
    for depth in (2, 5, 1, 4, 3, 6):
        world.add("t", VIEW, depth=depth, opaque=depth % 2 == 1)
    actual = [(b.opaque, [item.depth for item in b.items]) for b in world.batches(VIEW)]
    assert actual == [(True, [1, 3, 5]), (False, [6, 4, 2])]


@pytest.mark.parametrize("camera", [(0, 0), (16, 16), (-0.3, -7.1)])
def test_tile_map_needs_one_batch_per_texture(camera):
    world = DrawList("texture")
    for index in range(900):
        world.add(index % 7, (index % 30 * 16, index // 30 * 16, 16, 16))
    assert len(world.batches((*camera, 400, 400))) == 7


def test_draw_respects_and_restores_the_surface_clip():
    surface, white = pygame.Surface((10, 10)), pygame.Surface((10, 10))
    white.fill("white")
    world = DrawList()
    world.add(white, white.get_rect())
    world.group(clip=(8, 8, 2, 2)).add(white, white.get_rect())
    surface.set_clip((2, 2, 3, 3))
    world.draw(surface, surface.get_rect())
    assert surface.get_clip() == (2, 2, 3, 3)
    assert pygame.surfarray.array_red(surface).sum() == 9 * 255


def test_rejects_unknown_sort_mode():
    with pytest.raises(ValueError, match=r"sort must be one of submitted, .*, not 'depth'"):
        DrawList("depth")


def test_opengl_depth_buffer_matches_the_painters_algorithm(project):
    project.python(Path(__file__).with_name("programs") / "depth_buffer.py")


def test_import_loads_no_third_party_library(project):
    source = "import sys; from framemeter.render import StreamBuffer; print(*sys.modules)"
    assert not {"numpy", "PIL", "rpack", "pygame"} & set(
        project.python("-c", source).stdout.split()
    )


def test_regrouping_keeps_order_across_many_overlaps():
    world = DrawList("texture")
    world.add("a", (90, 90, 5, 5))
    world.add("b", (0, 0, 5, 5))
    for index in range(30):
        world.add("a", (10 + index, 0, 1, 1))
    world.add("a", (0, 0, 50, 50))
    assert get_visible_textures(world)[-2:] == ["b", "a"]


def test_rounding_never_culls_an_item_that_reaches_a_pixel():
    world = DrawList()
    item = world.add("a", (0, 0, 5, 5))
    for tenths in range(-1000, 1000):
        camera, x = tenths / 10, (tenths + 1000) / 10
        item.move_to(x, 0)
        assert x - camera >= 100 or get_visible_textures(world, (camera, 0, 100, 100)) == ["a"]
