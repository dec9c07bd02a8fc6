"""The adapter for Ursina, whose presents, waits and phases are Panda3D's."""

from framemeter.adapter import EngineAdapter, Loader

# These cache their results, or call a Panda3D loader, at which repeated loads are detected.
_LOADERS = ("load_model", "load_texture", "load_blender_scene", "Texture.__init__")

# Ursina has no version attribute.
adapter = EngineAdapter(
    "ursina", [Loader(f"ursina:{name}", finding=None, optional=True) for name in _LOADERS]
)
