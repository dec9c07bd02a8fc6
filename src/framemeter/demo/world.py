"""The game rules: waves, collisions and scoring."""

from __future__ import annotations

import gc
import random
from dataclasses import dataclass
from pathlib import Path

from pygame import Surface, Vector2

from . import art
from .actors import Boss, Bullet, Drone, FlowField, Ship, Shockwave, Spark
from .art import AMBER, CYAN, HEIGHT, PINK, VIOLET, WIDTH, Color

# Frames from the start of a wave.
MINE_MOVE_FRAME, BOSS_SPAWN_FRAME, WAVE_FRAME_COUNT = 70, 150, 285
SECTOR_NAMES = ("ORION", "LYRA", "VELA", "DRACO", "CYGNUS", "HYDRA")
GALAXY_SIZE = 200_000


@dataclass
class Sector:
    name: str
    routes: list[Sector]


def generate_galaxy(rng: random.Random) -> list[Sector]:
    sectors = [Sector(name, []) for name in rng.choices(SECTOR_NAMES, k=GALAXY_SIZE)]
    for sector, destination in zip(sectors, rng.choices(sectors, k=GALAXY_SIZE), strict=True):
        sector.routes.append(destination)
    return sectors


class World:
    def __init__(self, asset_directory: Path, rng: random.Random) -> None:
        self.asset_directory = asset_directory
        self.rng = rng
        self.backdrop = art.Backdrop(rng)
        self.galaxy = generate_galaxy(rng)
        self.sector = self.galaxy[0]
        self.frame = 0
        self.wave = 1
        self.score = 0
        self.ship = Ship()
        self.boss: Boss | None = None
        self.drones: list[Drone] = []
        self.shots: list[Bullet] = []
        self.enemy_shots: list[Bullet] = []
        self.sparks: list[Spark] = []
        self.shockwaves: list[Shockwave] = []
        self.mines = [Vector2(WIDTH + 60, y) for y in range(90, HEIGHT - 60, 90)]
        self.mine_targets = list(self.mines)
        self.field = FlowField()

    def update(self) -> None:
        self.frame += 1
        self.run_wave_script()
        self.update_ship()
        self.move_enemies()
        self.resolve_hits()
        self.update_effects()

    def run_wave_script(self) -> None:
        wave_frame = self.frame % WAVE_FRAME_COUNT
        if wave_frame == 0:
            self.start_next_wave()
        elif wave_frame == MINE_MOVE_FRAME:
            self.move_mines()
        elif wave_frame == BOSS_SPAWN_FRAME and self.boss is None:
            self.boss = Boss(self.asset_directory)
        if wave_frame < BOSS_SPAWN_FRAME and wave_frame % 18 == 1:
            self.spawn_squadron()

    def start_next_wave(self) -> None:
        self.wave += 1
        self.sector = self.rng.choice(self.sector.routes)
        # Deliberate defect: a full collection traverses the whole galaxy, and frees almost nothing.
        gc.collect()

    def move_mines(self) -> None:
        self.mine_targets = [
            Vector2(self.rng.uniform(340, 620), target.y) for target in self.mine_targets
        ]
        # Deliberate defect: the whole field is searched in one frame, not spread over several.
        self.field.recompute(self.mine_targets)

    def spawn_squadron(self) -> None:
        y = self.rng.uniform(110, HEIGHT - 110)
        color = self.rng.choice([PINK, AMBER])
        for rank in range(-2, 3):
            position = Vector2(WIDTH + 20 + abs(rank) * 26, y + rank * 26)
            self.drones.append(Drone(position, Vector2(-12, 0), color))

    def update_ship(self) -> None:
        ship = self.ship
        ahead = [drone.position for drone in self.drones if drone.position.x > ship.position.x + 80]
        nearest = min(ahead, key=ship.position.distance_to, default=Vector2(WIDTH, HEIGHT / 2))
        ship.steer_towards(
            self.boss.position if self.boss else nearest, self.enemy_shots, self.frame
        )
        if self.frame % 5 == 0:
            for side in (-1, 0, 1):
                muzzle = ship.position + Vector2(36 - abs(side) * 26, side * 24)
                self.shots.append(Bullet(muzzle, Vector2(16, side * 0.9), CYAN))
        for side in (-4, 4):
            thrust = Vector2(self.rng.uniform(-8, -4), self.rng.uniform(-0.4, 0.4))
            self.sparks.append(Spark(ship.position + Vector2(-26, side), thrust, CYAN, 22))

    def move_enemies(self) -> None:
        self.mines = [
            mine.lerp(target, 0.06)
            for mine, target in zip(self.mines, self.mine_targets, strict=True)
        ]
        for drone in self.drones:
            drone.update(self.field)
        if self.boss:
            self.boss.update()
            if self.boss.age % 12 == 0:
                self.enemy_shots += self.boss.fire_volley()
        for bullet in self.shots + self.enemy_shots:
            bullet.update()

    def resolve_hits(self) -> None:
        for shot in self.shots:
            for drone in self.drones:
                if drone.health > 0 and shot.position.distance_to(drone.position) < 20:
                    shot.is_expired = True
                    drone.health -= 1
                    if drone.health == 0:
                        self.score += 150
                        self.spawn_explosion(drone.position, drone.color, 18)
                    break
            if self.boss and shot.position.distance_to(self.boss.position) < 105:
                shot.is_expired = True
                self.boss.health -= 1
                self.spawn_explosion(shot.position, AMBER, 6)
        if self.boss and self.boss.health <= 0:
            self.score += 5000
            self.spawn_explosion(self.boss.position, PINK, 70)
            self.spawn_explosion(self.boss.position, AMBER, 50)
            self.boss = None
        for shot in self.enemy_shots:
            if shot.position.distance_to(self.ship.position) < 22:
                shot.is_expired = True
                self.ship.shield = max(0, self.ship.shield - 0.12)
                self.spawn_explosion(self.ship.position, CYAN, 14)
        self.drones = [d for d in self.drones if d.health > 0 and d.position.x > -40]
        self.shots = [shot for shot in self.shots if not shot.is_expired]
        self.enemy_shots = [shot for shot in self.enemy_shots if not shot.is_expired]

    def spawn_explosion(self, position: Vector2, color: Color, size: int) -> None:
        self.shockwaves.append(Shockwave(position.copy(), color, size * 3))
        for _ in range(size):
            velocity = Vector2(self.rng.uniform(1, 2 + size / 4), 0).rotate(
                self.rng.uniform(0, 360)
            )
            self.sparks.append(Spark(position.copy(), velocity, color, self.rng.randint(18, 44)))

    def update_effects(self) -> None:
        for spark in self.sparks:
            spark.update()
        for shockwave in self.shockwaves:
            shockwave.remaining_frames -= 1
        self.sparks = [spark for spark in self.sparks if spark.remaining_frames > 0]
        self.shockwaves = [
            shockwave for shockwave in self.shockwaves if shockwave.remaining_frames > 0
        ]

    def draw(self, screen: Surface) -> None:
        self.backdrop.draw(screen, self.frame)
        for mine in self.mines:
            art.draw_light(screen, mine, VIOLET, 56)
            art.draw_centered(screen, art.get_mine_sprite(self.frame % 45), mine)
        if self.boss:
            self.boss.draw(screen)
        for layer in (self.drones, self.shockwaves, self.sparks, self.shots, self.enemy_shots):
            for actor in layer:
                actor.draw(screen)
        self.ship.draw(screen)
