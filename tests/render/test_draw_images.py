"""Random trees render the same image as drawing every item in order, on real pygame surfaces."""

import math
import random
from dataclasses import dataclass, field

import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framemeter.render import DrawList

SIZE = (64, 48)
SORTS = ["submitted", "texture", "back_to_front", "front_to_back"]


def create_image(size, alpha):
    pixels = np.random.default_rng(alpha + size[0]).integers(
        0, 256, (size[1], size[0], 4), np.uint8
    )
    pixels[..., 3] = alpha
    return pygame.image.frombytes(pixels.tobytes(), size, "RGBA")


OPAQUE = [create_image(size, 255) for size in [(8, 8), (13, 5), (1, 1)]]
IMAGES = [*OPAQUE, *(create_image(size, 140) for size in [(8, 8), (20, 11), (400, 300)])]


@dataclass(eq=False)
class ModelNode:
    """The arguments that the test passed, stored independently of the draw list."""

    actual: object
    children: list | None = None
    visible: bool = True
    arguments: dict = field(default_factory=dict)


class RandomTree:
    def __init__(self, rng, sort, depth):
        self.rng, self.sort, self.step = rng, sort, rng.choice([1, 1, 0.25, 0.1])
        self.root = ModelNode(DrawList(sort), [], arguments={"clip": None, "offset": (0, 0)})
        self.nodes = []
        group = self.root
        for _ in range(depth):
            self.fill_group(group)
            child_group = self.add_group(group, has_small_clip=rng.random() < 0.05)
            self.fill_group(group)
            group = child_group
        self.fill_group(group)

    def choose_number(self, low, high):
        return self.rng.randint(int(low / self.step), int(high / self.step)) * self.step

    def fill_group(self, group):
        # Large and small groups use different code paths.
        for _ in range(self.rng.choice([0, 1, 2, 3, 3, 5, 70])):
            self.add_item(group)
        if self.rng.random() < 0.3:
            self.fill_group(self.add_group(group, has_small_clip=True))

    def choose_item_arguments(self):
        image = self.rng.choices(IMAGES, [9, 9, 3, 9, 9, 1])[0]
        state = self.rng.choice([0, 0, 0, pygame.BLEND_RGB_ADD])
        margin = self.rng.choice([30, 30, 200])
        position = (
            self.choose_number(-margin, 50 + margin),
            self.choose_number(-margin, 30 + margin),
        )
        opaque = image in OPAQUE and not state
        rect, depth = (*position, *image.size), self.rng.choice([-1, 0, 0, 2.5])
        return {"texture": image, "rect": rect, "depth": depth, "state": state, "opaque": opaque}

    def choose_group_arguments(self, has_small_clip=False):
        corner, side = ((-10, 40), (0, 40)) if has_small_clip else ((-15, 6), (70, 100))
        clip = [self.choose_number(*limits) for limits in (corner, corner, side, side)]
        offset = (self.choose_number(-3, 3), self.choose_number(-3, 3))
        return {"clip": self.rng.choice([clip, clip, None]), "offset": offset}

    def add_item(self, group):
        arguments = self.choose_item_arguments()
        return self.register_node(
            group, ModelNode(group.actual.add(**arguments), arguments=arguments)
        )

    def add_group(self, group, has_small_clip):
        arguments = self.choose_group_arguments(has_small_clip)
        return self.register_node(
            group, ModelNode(group.actual.group(**arguments), [], arguments=arguments)
        )

    def register_node(self, group, node):
        group.children.append(node)
        self.nodes.append((group, node))
        return node

    def apply_random_change(self):
        """Changes any node, including removed ones, because a game may keep using those."""
        parent, node = self.rng.choice(self.nodes or [(None, self.root)])
        action = self.rng.choice(["add", "remove", "hide", "assign", "assign", "clear"])
        if action == "add":
            self.add_item(parent or node)
        elif action == "remove" and parent:
            node.actual.remove()
            parent.children = [child for child in parent.children if child is not node]
        elif action == "hide":
            node.actual.visible = node.visible = not node.visible
        elif action == "clear" and node.children:
            node.actual.clear()
            node.children = []
        else:
            node.arguments = (
                self.choose_item_arguments()
                if node.children is None
                else self.choose_group_arguments()
            )
            for name, value in node.arguments.items():
                setattr(node.actual, name, value)

    def iterate_draws(self, node, x, y, clip):
        if not node.visible:
            return
        if node.children is None:
            left, top = node.arguments["rect"][:2]
            yield node.arguments, (left + x, top + y), clip
            return
        if group_clip := node.arguments["clip"]:
            edges = [
                group_clip[0] + x,
                group_clip[1] + y,
                group_clip[0] + group_clip[2] + x,
                group_clip[1] + group_clip[3] + y,
            ]
            left, top, right, bottom = map(math.floor, edges)
            clip = clip.clip(left, top, right - left, bottom - top)
        for child in node.children:
            offset = node.arguments["offset"]
            yield from self.iterate_draws(child, x + offset[0], y + offset[1], clip)

    def render_reference(self, view):
        surface = pygame.Surface(SIZE)
        draws = list(self.iterate_draws(self.root, -view[0], -view[1], surface.get_rect()))
        if "front" in self.sort:
            draws.sort(key=lambda draw: -draw[0]["depth"])
        for arguments, position, clip in draws:
            surface.set_clip(clip)
            surface.blit(arguments["texture"], position, special_flags=arguments["state"])
        return pygame.surfarray.array3d(surface)


def render_batches(batches):
    surface = pygame.Surface(SIZE)
    for batch in batches:
        surface.set_clip(batch.clip)
        surface.fblits(batch.blits, batch.state)
    return pygame.surfarray.array3d(surface)


def render_with_depth_buffer(batches):
    surface, depths = pygame.Surface(SIZE), np.ones(SIZE)
    for batch in batches:
        surface.set_clip(batch.clip)
        for (image, position), z in zip(batch.blits, batch.z, strict=True):
            previous_pixels = pygame.surfarray.array3d(surface)
            drawn = surface.blit(image, position, special_flags=batch.state)
            hidden = depths <= z
            pygame.surfarray.pixels3d(surface)[hidden] = previous_pixels[hidden]
            if batch.opaque:
                area = depths[drawn.left : drawn.right, drawn.top : drawn.bottom]
                np.minimum(area, z, out=area)
    return pygame.surfarray.array3d(surface)


@pytest.mark.parametrize("sort", SORTS)
@settings(max_examples=50)
@given(seed=st.integers(0, 2**32), depth=st.sampled_from([0, 1, 2, 5, 12, 30]))
def test_image_matches_drawing_every_item_in_order(sort, seed, depth):
    rng = random.Random(seed)
    tree = RandomTree(rng, sort, depth)
    render = render_with_depth_buffer if sort == "front_to_back" else render_batches
    view = (0, 0, *SIZE)
    for _ in range(6):
        if rng.random() < 0.6:
            view = (
                view[0] + tree.choose_number(-20, 20),
                view[1] + tree.choose_number(-20, 20),
                *SIZE,
            )
        for _ in range(rng.choice([0, 0, 1, 12])):
            tree.apply_random_change()
        expected, surface = tree.render_reference(view), pygame.Surface(SIZE)
        tree.root.actual.draw(surface, view)
        assert np.array_equal(pygame.surfarray.array3d(surface), expected)
        assert np.array_equal(render(tree.root.actual.batches(view)), expected)


def test_image_is_correct_with_more_items_than_the_regrouping_window():
    tree = RandomTree(random.Random(1), "texture", 0)
    for _ in range(12_000):
        tree.add_item(tree.root)
    batches = tree.root.actual.batches((0, 0, *SIZE))
    assert sum(len(batch.items) for batch in batches) > 2 * len(batches) > 0
    assert np.array_equal(render_batches(batches), tree.render_reference((0, 0)))
