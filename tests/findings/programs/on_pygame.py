"""Each mistake on pygame, and its fixed version. A comment marks the line to be reported."""

import collections
import functools
import gc
import itertools
import random

import numpy as np
import pygame
from pygame.sprite import collide_mask, spritecollide
from scenes import FIXED, run_scenes

pygame.init()
screen = pygame.display.set_mode((800, 600))
clock = pygame.time.Clock()
random.seed(1)


def create_image(size, alpha=False):
    """Return a surface in the pixel format of a loaded file."""
    surface = pygame.Surface(size, pygame.SRCALPHA if alpha else 0)
    for _ in range(60):
        center = random.randrange(size[0]), random.randrange(size[1])
        pygame.draw.circle(surface, random.sample(range(256), 3), center, size[0] // 6)
    pygame.image.save(surface, "picture.png")
    return pygame.image.load("picture.png")


def create_sprites(image, count):
    group = pygame.sprite.Group()
    for _ in range(count):
        sprite = pygame.sprite.Sprite(group)
        sprite.image = image
        sprite.rect = image.get_rect(topleft=(random.randrange(600), random.randrange(400)))
    return group


def load_in_loop():
    pygame.image.save(create_image((300, 300)), "ship.png")
    ship = pygame.image.load("ship.png").convert()
    while True:
        if not FIXED:
            ship = pygame.image.load("ship.png").convert()  # load-in-loop
        screen.blit(ship, (0, 0))
        yield


def load_for_each_shot():
    pygame.image.save(create_image((500, 500)), "shot.png")

    def load_image(name):
        return pygame.image.load(name).convert()  # load-for-each-shot

    if FIXED:
        load_image = functools.cache(load_image)
    for frame in itertools.count():
        if frame % 5 == 0:
            screen.blit(load_image("shot.png"), (0, 0))
        yield


def font_in_loop():
    font = pygame.font.Font(None, 48)
    for frame in itertools.count():
        if not FIXED:
            font = pygame.font.Font(None, 48)  # font-in-loop
        screen.blit(font.render(f"Score {frame} of many points", True, "white"), (0, 0))
        yield


def system_font():
    font = pygame.font.SysFont(None, 48)
    for frame in itertools.count():
        if not FIXED:
            font = pygame.font.SysFont(None, 48)  # system-font
        screen.blit(font.render(f"Lives {frame} of many more", True, "white"), (0, 0))
        yield


def unconverted_surface():
    background = create_image((800, 600))
    if FIXED:
        background = background.convert()
    while True:
        screen.blit(background, (0, 0))  # unconverted-surface
        yield


def unconverted_sprites():
    image = create_image((64, 64), alpha=True)
    group = create_sprites(image.convert_alpha() if FIXED else image, 60)
    while True:
        group.draw(screen)  # unconverted-sprites
        yield


def repeated_transform():
    image = create_image((200, 150)).convert()
    scaled = pygame.transform.smoothscale(image, (500, 400))
    while True:
        if not FIXED:
            scaled = pygame.transform.smoothscale(image, (500, 400))  # repeated-transform
        screen.blit(scaled, (0, 0))
        yield


def many_tiny_transforms():
    tiles = [create_image((16, 16)).convert() for _ in range(5)]
    scaled = [pygame.transform.scale(tile, (32, 32)) for tile in tiles]
    while True:
        for index in range(500):
            if FIXED:
                tile = scaled[index % 5]
            else:
                tile = pygame.transform.scale(tiles[index % 5], (32, 32))  # many-tiny-transforms
            screen.blit(tile, (index % 25 * 32, index // 25 * 32))
        yield


def repeated_text():
    font = pygame.font.Font(None, 36)

    def render_text(text):
        return font.render(text, True, (255, 255, 255))  # repeated-text

    get_text = functools.lru_cache(render_text) if FIXED else render_text
    for frame in itertools.count():
        for row in range(20):
            screen.blit(
                get_text(f"Help line {row} of the game, which never changes"), (0, 25 * row)
            )
        screen.blit(get_text(f"Frame {frame}"), (0, 560))
        yield


def surface_per_frame():
    shade = pygame.Surface((1600, 1200), pygame.SRCALPHA)
    while True:
        if not FIXED:
            shade = pygame.Surface((1600, 1200), pygame.SRCALPHA)  # surface-per-frame
        screen.blit(shade, (0, 0), (0, 0, 100, 100))
        yield


def filled_surface():
    shade = None
    while True:
        if shade is None or not FIXED:
            shade = pygame.Surface((1200, 900), pygame.SRCALPHA)  # filled-surface
            shade.fill((0, 0, 0, 90))
        screen.blit(shade, (0, 0), (0, 0, 100, 100))
        yield


def copy_per_frame():
    world = pygame.Surface((1600, 1200))
    while True:
        view = world if FIXED else world.copy()  # copy-per-frame
        screen.blit(view, (0, 0))
        yield


def per_pixel_loop():
    plasma = pygame.Surface((100, 100))
    xs, ys = np.indices((100, 100))
    for frame in itertools.count():
        if FIXED:
            pygame.surfarray.blit_array(plasma, (xs + ys + frame) % 256)
        else:
            for x in range(100):
                for y in range(100):
                    plasma.set_at((x, y), (0, 0, (x + y + frame) % 256))  # per-pixel-loop
        screen.blit(plasma, (0, 0))
        yield


def mask_rebuilt():
    image = create_image((96, 96), alpha=True).convert_alpha()
    player, *enemies = create_sprites(image, 30)
    if FIXED:
        for sprite in (player, *enemies):
            sprite.mask = pygame.mask.from_surface(sprite.image)
    while True:
        spritecollide(player, enemies, False, collide_mask)  # mask-rebuilt
        yield


def many_presents():
    while True:
        for row in range(4):
            screen.fill("navy", (0, 100 * row, 50, 50))
            if not FIXED:
                pygame.display.flip()  # many-presents
        yield


def print_in_loop():
    for frame in itertools.count():
        for body in range(0 if FIXED else 400):
            print("Secret position", frame, body / 7, flush=True)  # print-in-loop
        yield


def gc_pauses():
    level = [[index] for index in range(300_000)]
    if FIXED:
        gc.freeze()
    for frame in itertools.count():
        if frame % 15 == 14:
            gc.collect()  # gc-pauses
        yield level


def automatic_pauses():
    level = [[index] for index in range(1_000_000)]
    if FIXED:
        gc.freeze()
    particles = collections.deque(maxlen=20)
    while True:
        particles.append([[index] for index in range(3000)])  # automatic-pauses
        yield level


class World:
    def __init__(self):
        self.bullets = collections.deque(maxlen=200 if FIXED else None)

    def update(self):
        self.bullets.extend([Bullet() for _ in range(100)])
        for bullet in self.bullets:  # growing-cost
            bullet.y += bullet.speed


class Bullet:
    y, speed = 0.0, 1.5


world = World()


def growing_cost():
    while True:
        world.update()
        yield


def present_frame():
    pygame.event.pump()
    pygame.display.flip()
    clock.tick()


if __name__ == "__main__":
    run_scenes(globals(), present_frame)
