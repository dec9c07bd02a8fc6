import sys

import pygame
import scenario
from pygame.event import get

pygame.display.init()
if "renderer" in sys.argv:
    from pygame._sdl2.video import Renderer

    renderer = Renderer(pygame.Window(scenario.TITLE, scenario.SIZE))
    renderer.draw_color = scenario.GREEN
elif "window" in sys.argv:
    window = pygame.Window(scenario.TITLE, scenario.SIZE)
    screen = window.get_surface()
else:
    pygame.display.set_caption(scenario.TITLE)
    flags = {"opengl": pygame.OPENGL | pygame.DOUBLEBUF, "scaled": pygame.SCALED}
    screen = pygame.display.set_mode(scenario.SIZE, flags.get(sys.argv[-1], 0))
clock = pygame.time.Clock()
frame = 0
while True:
    for event in get():
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            scenario.log_input(pygame.key.name(event.key) + " up" * (event.type == pygame.KEYUP))
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            scenario.log_input("click" + " up" * (event.type == pygame.MOUSEBUTTONUP))
        elif event.type == pygame.MOUSEWHEEL:
            scenario.log_input("wheel")
        elif event.type == pygame.TEXTINPUT:
            scenario.log_input(f"text {event.text}")
    scenario.update()
    if "renderer" in sys.argv:
        renderer.clear()
        renderer.present()
    elif "opengl" in sys.argv:
        from OpenGL import GL

        GL.glClearColor(*(value / 255 for value in scenario.GREEN), 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        pygame.display.flip()
    else:
        # The screen is filled once, so any pixels that the overlay did not restore would stay.
        if not frame:
            screen.fill(scenario.GREEN)
        if "window" in sys.argv:
            window.flip()
        elif "dirty" in sys.argv and frame:
            pygame.display.update([(700, 500, 10, 10)])
        else:
            pygame.display.flip()
    frame += 1
    clock.tick(30)
