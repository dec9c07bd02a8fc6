"""50,000 sprites, 2% of them in view, under a moving camera. It needs pygame-ce.

framemeter run -o before.fmeter examples/draw_list.py before
framemeter run -o after.fmeter examples/draw_list.py after
framemeter compare before.fmeter after.fmeter
"""

import math
import random
import sys
import zlib

import pygame

from framemeter.render import DrawList

SIZE = (1280, 720)
WORLD = pygame.Rect(0, 0, 9150, 5200)


def create_sprites():
    rng = random.Random(1)
    images = []
    for _ in range(16):
        image = pygame.Surface((16, 16), pygame.SRCALPHA)
        pygame.draw.circle(image, [rng.randrange(60, 256) for _ in range(3)], (8, 8), 8)
        images.append(image.convert_alpha())
    sprites = pygame.sprite.Group()
    for _ in range(50_000):
        sprite = pygame.sprite.Sprite(sprites)
        sprite.image = rng.choice(images)
        sprite.rect = sprite.image.get_rect(x=rng.randrange(WORLD.w), y=rng.randrange(WORLD.h))
    return sprites


def use_sprite_group(sprites):
    """The usual camera group, which blits every sprite."""

    def draw_world(screen, camera):
        for sprite in sprites:
            screen.blit(sprite.image, sprite.rect.move(-camera.x, -camera.y))

    return draw_world


def use_draw_list(sprites):
    world = DrawList()
    for sprite in sprites:
        world.add(sprite.image, sprite.rect)
    return world.draw


def main(variant="after", frame_count=600):
    screen = pygame.display.set_mode(SIZE)
    draw_world = {"before": use_sprite_group, "after": use_draw_list}[variant](create_sprites())
    camera = screen.get_rect()
    for frame in range(int(frame_count)):
        if pygame.event.get(pygame.QUIT):
            break
        camera.centerx = WORLD.centerx + 2000 * math.cos(frame / 400)
        camera.centery = WORLD.centery + 2000 * math.sin(frame / 400)
        screen.fill("midnightblue")
        draw_world(screen, camera)
        pygame.display.flip()
    print("Checksum of the last frame:", zlib.crc32(pygame.image.tobytes(screen, "RGB")))


if __name__ == "__main__":
    main(*sys.argv[1:])
