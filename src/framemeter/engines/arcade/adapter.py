"""The adapter for arcade, whose presents, waits and phases are pyglet's."""

from framemeter.adapter import EngineAdapter, Loader

_LOADERS = ("load_texture", "load_image", "load_spritesheet", "load_animated_gif", "Sound.__init__")

adapter = EngineAdapter(
    "arcade",
    [
        *(Loader(f"arcade:{name}", optional=True) for name in _LOADERS),
        Loader("arcade:load_font", finding=None, optional=True),
        Loader("arcade:TileMap.__init__", finding=None, optional=True),
    ],
    version="arcade:__version__",
)
