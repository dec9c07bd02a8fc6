"""The adapter for pygfx, whose presents, waits and draw phase are wgpu's and rendercanvas's."""

from framemeter.adapter import EngineAdapter, Loader

_LOADERS = ("load_mesh", "load_scene", "load_gltf", "load_gltf_mesh")

adapter = EngineAdapter(
    "pygfx",
    [Loader(f"pygfx:{name}", finding=None, optional=True) for name in _LOADERS],
    version="pygfx:__version__",
)
