"""Registers the inspectors of pygame's calls. The adapter declares the loaders."""

import sys
from collections.abc import Callable
from functools import partial
from types import FunctionType

from framemeter.engines.pygame import inspectors
from framemeter.findings.detection import Detection
from framemeter.findings.pixel_loops.detector import PixelCallInspector
from framemeter.findings.repeated_loads.detector import LoadFollowUpInspector
from framemeter.findings.site_inspector import CallSiteInspector, InspectorFactory
from framemeter.instrumentation.dotted_names import resolve_dotted_name
from framemeter.instrumentation.import_hooks import when_imported

_TRANSFORMS = """scale scale_by smoothscale smoothscale_by scale2x rotate rotozoom flip box_blur
    gaussian_blur grayscale invert hsl pixelate solid_overlay""".split()
_DRAWS = """rect polygon circle aacircle ellipse arc line lines aaline aalines flood_fill""".split()
# Calls that modify the surface that is their receiver or first argument.
_WRITES = (
    *(f"pygame.draw.{name}" for name in _DRAWS),
    *(f"Surface.{name}" for name in ("scroll", "get_view", "get_buffer")),
    *(f"Surface.{name}" for name in ("set_palette", "set_palette_at")),
    "pygame.PixelArray",
    "pygame.pixelcopy.array_to_surface",
    "pygame.transform.threshold",
)
# By the callee name that findings show.
_INSPECTOR_CLASSES: dict[str, Callable[..., CallSiteInspector]] = {
    **{f"pygame.transform.{name}": inspectors.TransformInspector for name in _TRANSFORMS},
    "pygame.mask.from_surface": inspectors.MaskInspector,
    "pygame.font.Font.render": inspectors.FontRenderInspector,
    "Surface": inspectors.SurfaceCreationInspector,
    "Surface.copy": inspectors.SurfaceCreationInspector,
    "Surface.set_at": inspectors.SetPixelInspector,
    "Surface.blit": inspectors.BlitInspector,
    "Surface.blits": inspectors.BlitSequenceInspector,
    "Surface.fblits": inspectors.BlitSequenceInspector,
}


def register_inspectors(detection: Detection) -> None:
    pygame = sys.modules["pygame"]
    shared = inspectors.PygameState(detection.recent_loads)
    write_factory = partial(inspectors.WriteInspector, shared)

    def register_native(name: str, factory: InspectorFactory) -> None:
        # Many names are optional, or exist in only one of pygame and pygame-ce.
        target = resolve_dotted_name(name.removeprefix("pygame."), pygame)
        # A Python function here is the program's wrapper around the native one.
        if target is not None and type(target) is not FunctionType:
            detection.calls.register_factory(target, factory)

    def register_freetype(module_name: str) -> None:
        name = f"{module_name}.Font.render"
        register_native(name, partial(inspectors.FreetypeRenderInspector, shared, name))

    def register_gfxdraw(module_name: str) -> None:
        for name in vars(sys.modules[module_name]):
            if not name.startswith("_"):
                register_native(f"{module_name}.{name}", write_factory)
        name = f"{module_name}.pixel"
        register_native(name, partial(inspectors.SetPixelInspector, shared, name))

    detection.context.phase_hooks.add(shared.on_phase)
    detection.collection_search.member_attributes.append("spritedict")
    for name in _WRITES:
        register_native(name, write_factory)
    for name, inspector_class in _INSPECTOR_CLASSES.items():
        register_native(name, partial(inspector_class, shared, name))
    for name in ("Surface.convert", "Surface.convert_alpha"):
        register_native(name, partial(LoadFollowUpInspector, detection.recent_loads))
    register_native("Surface.fill", partial(inspectors.FillInspector, shared))
    register_native("Surface.get_at", partial(PixelCallInspector, "Surface.get_at"))
    if group_draw := resolve_dotted_name("sprite.AbstractGroup.draw", pygame):
        factory = partial(inspectors.GroupDrawInspector, shared, "Group.draw")
        detection.calls.register_factory(group_draw, factory)
    when_imported("pygame.freetype", register_freetype)
    when_imported("pygame.gfxdraw", register_gfxdraw)
