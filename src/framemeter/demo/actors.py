"""The game's entities and the flow field that steers the drones."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pygame
from pygame import Surface, Vector2

from . import art
from .art import AMBER, CYAN, HEIGHT, PINK, WHITE, WIDTH, Color

type Cell = tuple[int, int]


class FlowField:
    """For each grid cell, the direction of the path to the left edge that avoids the mines."""

    CELL_SIZE = 8
    COLUMNS, ROWS = WIDTH // CELL_SIZE, HEIGHT // CELL_SIZE
    STEPS = tuple((dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy)

    def __init__(self) -> None:
        self.directions: dict[Cell, Cell] = {}

    def recompute(self, mines: Sequence[Vector2]) -> None:
        costs = {(0, row): 0.0 for row in range(self.ROWS)}
        frontier = [(0.0, cell) for cell in costs]
        while frontier:
            cost, (column, row) = heapq.heappop(frontier)
            if cost > costs[column, row]:
                continue
            danger = self.compute_danger(column, row, mines)
            for dx, dy in self.STEPS:
                x, y = neighbor = column + dx, row + dy
                if not (0 <= x < self.COLUMNS and 0 <= y < self.ROWS):
                    continue
                new_cost = cost + math.hypot(dx, dy) * danger
                if new_cost < costs.get(neighbor, math.inf):
                    costs[neighbor] = new_cost
                    self.directions[neighbor] = -dx, -dy
                    heapq.heappush(frontier, (new_cost, neighbor))

    def compute_danger(self, column: int, row: int, mines: Sequence[Vector2]) -> float:
        nearest = min(
            mine.distance_to((column * self.CELL_SIZE, row * self.CELL_SIZE)) for mine in mines
        )
        margin = min(row, self.ROWS - row) * self.CELL_SIZE
        return 1 + max(0, 60 - nearest) + max(0, 80 - margin)

    def get_direction_at(self, position: Vector2) -> Vector2:
        cell = int(position.x // self.CELL_SIZE), int(position.y // self.CELL_SIZE)
        return Vector2(self.directions.get(cell, (-1, 0))).normalize()


@dataclass
class Spark:
    position: Vector2
    velocity: Vector2
    color: Color
    remaining_frames: int

    def update(self) -> None:
        self.position += self.velocity
        self.velocity *= 0.95
        self.remaining_frames -= 1

    def draw(self, screen: Surface) -> None:
        art.draw_light(screen, self.position, self.color, 3 + self.remaining_frames // 3)
        pygame.draw.aaline(screen, self.color, self.position, self.position - self.velocity * 3)


@dataclass
class Shockwave:
    position: Vector2
    color: Color
    max_radius: int
    remaining_frames: int = 20

    def draw(self, screen: Surface) -> None:
        strength = self.remaining_frames / 20
        art.draw_light(screen, self.position, art.dim_color(self.color, strength), self.max_radius)
        radius = self.max_radius * (1.1 - strength**2)
        pygame.draw.circle(
            screen, self.color, self.position, radius, 1 + self.remaining_frames // 8
        )


@dataclass
class Bullet:
    position: Vector2
    velocity: Vector2
    color: Color
    is_expired: bool = False

    def update(self) -> None:
        self.position += self.velocity
        self.is_expired |= not (0 < self.position.x < WIDTH and 0 < self.position.y < HEIGHT)

    def draw(self, screen: Surface) -> None:
        tail = self.position - self.velocity * 1.6
        pygame.draw.line(screen, self.color, tail, self.position, 3)
        pygame.draw.circle(screen, WHITE, self.position, 2)
        art.draw_light(screen, self.position, self.color, 18)


@dataclass
class Drone:
    position: Vector2
    velocity: Vector2
    color: Color
    health: int = 2

    def update(self, field: FlowField) -> None:
        self.velocity = self.velocity.lerp(field.get_direction_at(self.position) * 4, 0.1)
        self.position += self.velocity

    def draw(self, screen: Surface) -> None:
        art.draw_light(screen, self.position, art.dim_color(self.color, 0.6), 38)
        heading = round(self.velocity.as_polar()[1] / 10) * 10
        art.draw_centered(screen, art.get_drone_sprite(self.color, heading), self.position)


class Ship:
    def __init__(self) -> None:
        self.position = Vector2(150, HEIGHT / 2)
        self.velocity = Vector2()
        self.shield = 1.0

    def steer_towards(self, target: Vector2, threats: Sequence[Bullet], frame: int) -> None:
        destination = Vector2(170 + 60 * math.sin(frame / 45), min(max(target.y, 90), HEIGHT - 90))
        steering = (destination - self.position) * 0.012
        for threat in threats:
            away = self.position - threat.position
            if 0 < away.length() < 70:
                steering += away.normalize() * 1.2
        self.velocity = (self.velocity + steering) * 0.84
        self.position += self.velocity
        self.shield = min(1, self.shield + 0.001)

    def draw(self, screen: Surface) -> None:
        art.draw_light(screen, self.position, art.dim_color(CYAN, 0.55), 80)
        art.draw_centered(screen, art.get_ship_sprite(), self.position)


class Boss:
    MAX_HEALTH = 36

    def __init__(self, asset_directory: Path) -> None:
        # Deliberate defect: the sheet is decoded for every boss, instead of once at startup.
        self.sheet = pygame.image.load(asset_directory / "boss.png")
        self.position = Vector2(WIDTH + 160, HEIGHT / 2)
        self.health = self.MAX_HEALTH
        self.age = 0

    def update(self) -> None:
        self.age += 1
        destination = Vector2(740, HEIGHT / 2 + 70 * math.sin(self.age / 25))
        self.position = self.position.lerp(destination, 0.08)

    def fire_volley(self) -> list[Bullet]:
        directions = [Vector2(1, 0).rotate(self.age * 2 + angle) for angle in range(0, 360, 30)]
        return [
            Bullet(self.position + direction * 70, direction * 5, PINK) for direction in directions
        ]

    def draw(self, screen: Surface) -> None:
        row, column = divmod(self.age % (art.BOSS_COLUMNS * art.BOSS_ROWS), art.BOSS_COLUMNS)
        size = art.BOSS_SIZE
        pose = self.sheet.subsurface((column * size, row * size, size, size))
        art.draw_light(screen, self.position, PINK, 230)
        art.draw_centered(screen, pose, self.position)
        art.draw_light(screen, self.position, AMBER, 70 + round(10 * math.sin(self.age / 4)))
