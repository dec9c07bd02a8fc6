"""Engine-independent rendering optimizations.

Each name is imported on first use, so a game loads only the modules that it needs.
"""

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.render.atlas import Atlas as Atlas
    from framemeter.render.atlas_model import AtlasError as AtlasError
    from framemeter.render.atlas_model import Page as Page
    from framemeter.render.atlas_model import Region as Region
    from framemeter.render.draw_list import Batch as Batch
    from framemeter.render.draw_list import DrawList as DrawList
    from framemeter.render.draw_tree import Group as Group
    from framemeter.render.draw_tree import Item as Item
    from framemeter.render.gl_filter import GLFilter as GLFilter
    from framemeter.render.gl_filter import filter_gl as filter_gl
    from framemeter.render.stream_buffer import StreamBuffer as StreamBuffer

_MODULE_BY_NAME = {
    "Atlas": "atlas",
    "AtlasError": "atlas_model",
    "Batch": "draw_list",
    "DrawList": "draw_list",
    "GLFilter": "gl_filter",
    "Group": "draw_tree",
    "Item": "draw_tree",
    "Page": "atlas_model",
    "Region": "atlas_model",
    "StreamBuffer": "stream_buffer",
    "filter_gl": "gl_filter",
}

if not TYPE_CHECKING:  # a type checker would accept any misspelled name through __getattr__
    __all__ = list(_MODULE_BY_NAME)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
