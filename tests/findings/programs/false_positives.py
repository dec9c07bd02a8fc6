"""Scenes that resemble mistakes but are not. Each costs enough to be reported if it were one."""

import collections
import functools
import gc
import itertools
import logging
import os
import random
import threading
import time

import numpy as np
import pygame
from on_pygame import create_image, create_sprites, present_frame, screen
from scenes import run_scenes


def level_loads():
    pygame.image.save(create_image((100, 100)), "tile.png")
    for frame in itertools.count():
        if frame % 95 == 3:
            level = [pygame.image.load("tile.png").convert() for _ in range(30)]
            fonts = [pygame.font.Font(None, 20) for _ in level]
            for x, y in itertools.product(range(100), repeat=2):
                level[0].set_at((x, y), (x, y, len(fonts)))
            time.sleep(0.1)
            gc.collect()
        yield


def cached_loader():
    pygame.image.save(create_image((300, 300)), "cached.png")
    load = functools.cache(lambda name: pygame.image.load(name).convert())
    while True:
        screen.blit(load("cached.png"), (0, 0))
        yield


def streamed_files():
    create_image((200, 200))
    for frame in itertools.count():
        os.replace(f"video{frame - 1}.png" if frame else "picture.png", f"video{frame}.png")
        screen.blit(pygame.image.load(f"video{frame}.png"), (0, 0))
        yield


def rewritten_file():
    camera = pygame.Surface((300, 300))
    for frame in itertools.count():
        camera.fill((frame % 256, 0, 0))
        pygame.image.save(camera, "camera.bmp")
        os.utime("camera.bmp", (frame, frame))
        screen.blit(pygame.image.load("camera.bmp"), (0, 0))
        yield


def loader_thread():
    pygame.image.save(create_image((300, 300)), "far.png")

    def load_forever():
        while True:
            pygame.image.load("far.png")
            time.sleep(0.005)

    threading.Thread(target=load_forever, daemon=True).start()
    while True:
        yield


def growing_font():
    for frame in itertools.count():
        screen.blit(pygame.font.Font(None, 20 + frame).render("Go", True, "white"), (0, 0))
        yield


def changing_text():
    font = pygame.font.Font(None, 60)
    for frame in itertools.count():
        for row in range(8):
            screen.blit(font.render(f"Time {frame // 6}, row {row}", True, "white"), (0, 0))
            screen.blit(font.render("Fading away", True, (frame % 256, row, 0)), (0, 0))
        yield


def rotating_sprites():
    image = create_image((48, 48), alpha=True).convert_alpha()
    for frame in itertools.count():
        # Every angle is in use in every frame, each time by another sprite.
        for index in range(36):
            screen.blit(pygame.transform.rotate(image, (frame + index) % 36 * 10), (0, 0))
        yield


def animation_frames():
    sheet = create_image((800, 100)).convert()
    for frame in itertools.count():
        cell = sheet.subsurface((frame % 8 * 100, 0, 100, 100))
        screen.blit(pygame.transform.smoothscale(cell, (400, 400)), (0, 0))
        yield


def still_camera():
    wall, barrel = create_image((256, 256)).convert(), create_image((64, 64)).convert()
    while True:
        for ray in range(200):
            pygame.transform.scale(wall.subsurface((ray, 0, 2, 256)), (2, 300 + ray))
        pygame.transform.smoothscale(barrel, (900 / 2**0.5, 700 / 2**0.5))
        yield


def redrawn_canvas():
    """Nothing moves, so the redrawn pixels are the same in every frame."""
    canvas, tile = pygame.Surface((200, 150)), create_image((50, 50)).convert()
    while True:
        canvas.subsurface((0, 0, 100, 100)).blit(tile, (0, 0))
        screen.blit(pygame.transform.smoothscale(canvas, (500, 400)), (0, 0))
        yield


def shared_pixels():
    pixels = np.zeros((600, 800, 3), np.uint8)
    feed = pygame.image.frombuffer(pixels, (800, 600), "RGB")
    while True:
        pixels += 1
        screen.blit(feed, (0, 0))
        screen.blit(pygame.transform.scale(feed, (400, 300)), (0, 0))
        yield


def cycling_palette():
    plasma = create_image((800, 600)).convert(8)
    for frame in itertools.count():
        plasma.set_palette([((frame + index) % 256, 0, 0) for index in range(256)])
        screen.blit(plasma, (0, 0))
        yield


def kept_copies():
    world, replay = pygame.Surface((1200, 900)), collections.deque(maxlen=5)
    while True:
        snapshot = world.copy()
        replay.append(snapshot)
        yield


def turning_masks():
    image = create_image((150, 150), alpha=True).convert_alpha()
    group = create_sprites(image, 4)
    for frame in itertools.count():
        for sprite in group:
            sprite.image = pygame.transform.rotate(image, frame)
            sprite.mask = pygame.mask.from_surface(sprite.image)
        yield pygame.sprite.groupcollide(group, group, False, False, pygame.sprite.collide_mask)


def scattered_pixels():
    ground = create_image((100, 100)).convert()
    while True:
        for _ in range(520):
            ground.get_at((sum(range(1500)) % 100, random.randrange(100)))
        yield


def data_files():
    with open("telemetry.csv", "w") as file:
        for frame in itertools.count():
            for body in range(100):
                print(frame, body, file=file, flush=True)
                file.write("\n")
                logging.debug("body %d", body)
            yield


def terminal_drawing():
    while True:
        for row in range(60):
            print(f"\x1b[{row};1H" + "#" * 80, flush=True)
        yield


class Swarm:
    def __init__(self):
        self.members, self.history = [], []


swarm = Swarm()


def bounded_growth():
    while True:
        if len(swarm.members) < 14_000:
            swarm.members.extend([[0.0, 1.0] for _ in range(100)])
        for member in swarm.members:
            member[0] += member[1]
        yield


def harmless_growth():
    """The work and a list both grow, but independently."""
    for frame in itertools.count():
        swarm.history.extend(range(20))
        sum(range(400 * frame), swarm.history[-1])
        yield


if __name__ == "__main__":
    run_scenes(globals(), present_frame)
