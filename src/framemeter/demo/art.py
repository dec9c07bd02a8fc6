"""Procedurally generated sprites and backgrounds."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pygame
from pygame import Surface, Vector2

type Color = tuple[int, int, int]
type Outline = Sequence[Vector2]

WIDTH, HEIGHT = 960, 540
CYAN: Color = (60, 225, 255)
PINK: Color = (255, 60, 170)
AMBER: Color = (255, 165, 50)
VIOLET: Color = (150, 100, 255)
WHITE: Color = (235, 245, 255)
HULL: Color = (14, 10, 34)

BOSS_SIZE = 320
BOSS_COLUMNS, BOSS_ROWS = 6, 5


def dim_color(color: Color, level: float) -> Color:
    return int(color[0] * level), int(color[1] * level), int(color[2] * level)


@cache
def create_glow(color: Color, radius: int) -> Surface:
    """Returns a radial gradient on black, for additive blending."""
    image = Surface((radius * 2, radius * 2))
    for ring in range(radius, 0, -1):
        level = (1 - (ring - 1) / radius) ** 2.5
        pygame.draw.circle(image, dim_color(color, level), (radius, radius), ring)
    return image


def draw_light(screen: Surface, position: Vector2, color: Color, radius: int) -> None:
    corner = position.x - radius, position.y - radius
    screen.blit(create_glow(color, radius), corner, special_flags=pygame.BLEND_RGB_ADD)


def draw_centered(screen: Surface, image: Surface, position: Vector2) -> None:
    screen.blit(image, image.get_rect(center=(round(position.x), round(position.y))))


def render_neon_sprite(size: int, shapes: Sequence[tuple[Color, Outline]]) -> Surface:
    """Renders dark polygons with bright edges. It supersamples, as pygame does not anti-alias."""
    image = Surface((size * 3, size * 3), pygame.SRCALPHA)
    for color, outline in shapes:
        points = [(point + Vector2(size / 2)) * 3 for point in outline]
        pygame.draw.polygon(image, pygame.Color(HULL).lerp(color, 0.16), points)
        pygame.draw.polygon(image, color, points, 6)
    return pygame.transform.smoothscale(image, (size, size))


def mirror_outline(*upper_half: tuple[int, int]) -> Outline:
    return [Vector2(x, -y) for x, y in upper_half] + [Vector2(p) for p in reversed(upper_half)]


def create_star_outline(point_count: int, inner_radius: float, outer_radius: float) -> Outline:
    return [
        Vector2(inner_radius if i % 2 else outer_radius, 0).rotate(i * 180 / point_count)
        for i in range(point_count * 2)
    ]


@cache
def get_ship_sprite() -> Surface:
    wings = mirror_outline((14, 5), (-6, 15), (4, 25), (-25, 27), (-15, 11), (-22, 5))
    body = mirror_outline((36, 0), (6, 8), (-20, 6))
    cockpit = mirror_outline((18, 0), (6, 3), (0, 0))
    return render_neon_sprite(80, [(CYAN, wings), (WHITE, body), (CYAN, cockpit)])


@cache
def get_drone_sprite(color: Color, heading: int) -> Surface:
    dart = mirror_outline((16, 0), (-2, 7), (-14, 14), (-7, 0))
    return render_neon_sprite(44, [(color, [point.rotate(heading) for point in dart])])


@cache
def get_mine_sprite(angle: int) -> Surface:
    spikes = [point.rotate(angle) for point in create_star_outline(8, 15, 25)]
    return render_neon_sprite(56, [(VIOLET, spikes), (WHITE, create_star_outline(4, 5, 5))])


def save_boss_sheet(path: Path) -> None:
    blade = [Vector2(p) for p in [(62, -20), (104, -36), (152, 4), (110, -6), (88, 22), (62, 18)]]
    vent = [Vector2(p) for p in [(82, -12), (102, -22), (118, -14), (98, -12), (86, 2)]]
    shapes: list[tuple[Color, Outline]] = [(VIOLET, create_star_outline(6, 104, 72))]
    for angle in range(0, 360, 60):
        shapes.append((PINK, [point.rotate(angle) for point in blade]))
        shapes.append((AMBER, [point.rotate(angle) for point in vent]))
    shapes += [
        (PINK, create_star_outline(3, 64, 64)),
        (VIOLET, create_star_outline(12, 40, 50)),
        (WHITE, create_star_outline(3, 24, 24)),
    ]
    boss = render_neon_sprite(BOSS_SIZE, shapes)

    sheet = Surface((BOSS_SIZE * BOSS_COLUMNS, BOSS_SIZE * BOSS_ROWS), pygame.SRCALPHA)
    pose_count = BOSS_COLUMNS * BOSS_ROWS
    for pose in range(pose_count):
        row, column = divmod(pose, BOSS_COLUMNS)
        # Six identical blades, so a sixth of a turn loops seamlessly.
        rotated = pygame.transform.rotozoom(boss, pose * 60 / pose_count, 1)
        draw_centered(sheet, rotated, Vector2(column + 0.5, row + 0.5) * BOSS_SIZE)
    pygame.image.save(sheet, path)


class Backdrop:
    def __init__(self, rng: random.Random) -> None:
        self.sky = self.render_sky(rng)
        self.stars = [
            (rng.uniform(0, WIDTH), rng.randrange(HEIGHT), rng.uniform(0.4, 1) ** 3)
            for _ in range(150)
        ]

    @staticmethod
    def render_sky(rng: random.Random) -> Surface:
        # Clouds have no sharp detail, so they are rendered at low resolution and scaled up.
        clouds = Surface((WIDTH // 4, HEIGHT // 4))
        clouds.fill((5, 4, 18))
        for _ in range(150):
            x = rng.uniform(0, WIDTH / 4)
            tint = rng.choice([VIOLET, PINK if x > 110 else CYAN])
            position = Vector2(x, rng.gauss(115 - x * 0.42, 17))
            draw_light(clouds, position, dim_color(tint, 0.08), rng.choice([10, 18, 30, 46]))
        sky = pygame.transform.smoothscale(clouds, (WIDTH, HEIGHT))

        planet, radius = Vector2(600, 1230), 770
        atmosphere = Surface((WIDTH, HEIGHT))
        for altitude in range(60, 0, -1):
            haze = dim_color((70, 170, 255), (1 - altitude / 61) ** 5)
            pygame.draw.circle(atmosphere, haze, planet, radius + altitude)
        sky.blit(atmosphere, (0, 0), special_flags=pygame.BLEND_RGB_ADD)
        for depth in range(50):
            ground = pygame.Color(4, 6, 22).lerp((70, 170, 255), (1 - depth / 50) ** 4)
            pygame.draw.circle(sky, ground, planet, radius - depth)
        return sky

    def draw(self, screen: Surface, frame: int) -> None:
        screen.blit(self.sky, (0, 0))
        for start, y, nearness in self.stars:
            x = (start - frame * nearness * 5) % WIDTH
            color = dim_color((190, 210, 255), 0.45 + nearness * 0.55)
            pygame.draw.line(screen, color, (x, y), (x + nearness**2 * 9, y))
