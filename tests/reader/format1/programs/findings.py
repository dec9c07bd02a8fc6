"""Findings, growth, muting, samples, stalls and a loaded file, on pygame."""

import os
import threading
import time

import pygame

import framemeter as fm


class Bullet:
    y = 0.0

    def move(self):
        self.y += 1.5


def update(bullets):
    bullets.extend([Bullet() for _ in range(60)])
    for bullet in bullets:
        bullet.move()


def draw_score(screen):
    font = pygame.font.Font(None, 48)
    screen.blit(font.render("Score", True, "white"), (0, 0))


def spin(seconds):
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        pass


pygame.init()
screen, clock, bullets = pygame.display.set_mode((320, 240)), pygame.time.Clock(), []
image_path = os.path.abspath("ship.png")
pygame.image.save(pygame.Surface((200, 200)), image_path)
for frame in range(200):
    pygame.event.get()
    update(bullets)
    draw_score(screen)
    screen.blit(pygame.image.load(image_path), (0, 0))
    fm.gauge("bullets", len(bullets))
    if frame == 60:
        fm.info("planning")
        spin(0.08)
    if frame == 120:
        worker = threading.Thread(target=spin, args=[0.1], name="planner")
        worker.start()
        spin(0.05)
        worker.join()
    fm.frame("update")
    pygame.display.flip()
    clock.tick(60)
