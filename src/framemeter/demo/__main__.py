"""The window, the HUD and the main loop."""

import random
import tempfile
from pathlib import Path

import pygame
from pygame import Surface

from . import art
from .art import CYAN, HEIGHT, PINK, WHITE, WIDTH, Color
from .world import World

SEED = 7
FPS = 60


def draw_gauge(screen: Surface, left: int, segments: int, level: float, color: Color) -> None:
    for segment in range(segments):
        x = left + segment * 10
        shade = color if segment < level * segments else art.dim_color(color, 0.22)
        pygame.draw.polygon(screen, shade, [(x + 4, 42), (x + 10, 42), (x + 6, 52), (x, 52)])


def draw_hud(screen: Surface, world: World) -> None:
    # Deliberate defect: the font is loaded, and its glyphs are rasterized, in every frame.
    font = pygame.font.Font(None, 24)

    def draw_label(text: str, color: Color, **anchor: tuple[int, int]) -> None:
        image = font.render(text, True, color)
        screen.blit(image, image.get_rect(**anchor))

    draw_label("S H I E L D", CYAN, topleft=(28, 20))
    draw_gauge(screen, 24, 16, world.ship.shield, CYAN)
    draw_label("S C O R E", CYAN, topright=(WIDTH - 24, 20))
    draw_label(f"{world.score:07}", WHITE, topright=(WIDTH - 24, 40))
    draw_label(f"WAVE {world.wave}  /  {world.sector.name}", WHITE, bottomleft=(24, HEIGHT - 18))
    if world.boss:
        draw_label("D R E A D N O U G H T", PINK, midtop=(WIDTH // 2, 20))
        draw_gauge(screen, WIDTH // 2 - 160, 32, world.boss.health / world.boss.MAX_HEALTH, PINK)


def is_quit_requested() -> bool:
    return any(
        event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE)
        for event in pygame.event.get()
    )


def run_game(asset_directory: Path) -> None:
    screen = pygame.display.set_mode((WIDTH, HEIGHT))
    pygame.display.set_caption("Neon Drift")
    art.save_boss_sheet(asset_directory / "boss.png")
    world = World(asset_directory, random.Random(SEED))
    clock = pygame.time.Clock()
    while not is_quit_requested():
        world.update()
        world.draw(screen)
        draw_hud(screen, world)
        pygame.display.flip()
        clock.tick(FPS)


def main() -> None:
    # pygame.init() would also open an audio device.
    pygame.display.init()
    pygame.font.init()
    try:
        with tempfile.TemporaryDirectory(prefix="neon-drift-") as asset_directory:
            run_game(Path(asset_directory))
    finally:
        pygame.quit()


if __name__ == "__main__":
    main()
