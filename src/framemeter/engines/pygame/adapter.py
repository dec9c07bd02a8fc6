"""The adapter for pygame and pygame-ce. Many targets exist in only one, so they are optional."""

from collections import deque
from itertools import repeat
from operator import length_hint
from types import FunctionType, GeneratorType
from typing import Any

from framemeter.adapter import EngineAdapter, Limiter, Loader, Present, Sleep, Wait
from framemeter.engines.hooks import CustomEngineCall, HookBatch
from framemeter.recorder.tracing.call_hooks import CallCountHook
from framemeter.recorder.tracing.method_counts import count_method_calls

_DRAW_COUNTER = "draw_calls"
# Types whose length hint runs no other code. That of `reversed` in general calls its sequence.
_CONTAINERS: Any = ([], (), {}.keys(), {}.values(), {}.items(), deque(), range(0), set())
_SIZED_TYPE_IDS = {id(type(sized)) for items in _CONTAINERS for sized in (items, iter(items))}
_SIZED_TYPE_IDS.add(id(type(reversed([]))))


def _count_blits(arguments: list[object] | None) -> object:
    """Return the length of the first argument without consuming it, or None if it is unknown.

    A generator is returned as it is, for the recorder to count its items.
    """
    items: Any = arguments[0] if arguments else None
    if type(items) is GeneratorType:
        return items
    if type(items) is zip or type(items) is map:
        sources = items.__reduce__()[1][type(items) is map :]
        lengths = [_count_blits([source]) for source in sources if type(source) is not repeat]
        counts = [length for length in lengths if isinstance(length, int)]
        return min(counts) if counts and len(counts) == len(lengths) else None
    if id(type(items)) in _SIZED_TYPE_IDS:
        length = length_hint(items, -1)
        return length if length >= 0 else None
    return None


def _add_draw_counter(method: object, batch: HookBatch) -> None:
    batch.add_hook(method, CallCountHook(_DRAW_COUNTER))


def _add_surface_counters(surface_class: Any, batch: HookBatch) -> None:
    if not count_method_calls(surface_class.blit, _DRAW_COUNTER, batch.patcher):
        batch.add_hook(surface_class.blit, CallCountHook(_DRAW_COUNTER))
    for name in ("blits", "fblits"):
        method = getattr(surface_class, name, None)
        if method is not None and type(method) is not FunctionType:
            batch.add_hook(method, CallCountHook(_DRAW_COUNTER, _count_blits))


_PRESENTS = """display:flip display:update window:Window.flip _sdl2.video:Renderer.present
    _render:Renderer.present""".split()
_LOADERS = """image:load image:load_basic image:load_extended image:load_sized_svg
    image:load_animation mixer:Sound mixer_music:load""".split()
_FONTS = ("font", "freetype")

adapter = EngineAdapter(
    "pygame",
    [
        *(Present(f"pygame.{name}", grouped=True, optional=True) for name in _PRESENTS),
        Limiter("pygame.time:Clock.tick", optional=True),
        Limiter("pygame.time:Clock.tick_busy_loop", optional=True),
        Sleep("pygame.time:wait", optional=True),
        Sleep("pygame.time:delay", optional=True),
        Wait("pygame.event:wait", optional=True),
        *(Loader(f"pygame.{name}", optional=True) for name in _LOADERS),
        Loader("pygame.mixer_music:queue", finding=None, optional=True),
        *(Loader(f"pygame.{name}:Font", finding="font-in-loop", optional=True) for name in _FONTS),
        *(
            Loader(f"pygame.{name}:SysFont", finding="font-in-loop", is_wrapper=True, optional=True)
            for name in _FONTS
        ),
        CustomEngineCall("pygame:Surface", _add_surface_counters),
        *(
            CustomEngineCall(f"pygame._sdl2.video:{name}", _add_draw_counter, optional=True)
            for name in ("Texture.draw", "Renderer.blit")
        ),
    ],
    version="pygame:__version__",
    overlay=f"{__package__}.overlay:PygameBackend",
    is_native=True,
)
