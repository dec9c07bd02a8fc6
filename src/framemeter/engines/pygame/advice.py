"""The fixes that findings suggest for pygame."""

from framemeter.findings.extra_presents.rules import PresentAdvice
from framemeter.findings.redundant_call_rules import CallAdvice
from framemeter.findings.repeated_loads.rules import LOAD_ONCE
from framemeter.format.schema.findings import FindingId

_CONVERT = "Where each image is loaded, after display.set_mode(), call"

ADVICE = (
    CallAdvice(
        FindingId.LOAD_IN_LOOP,
        "pygame.mixer_music.load",
        fix="Load and start the music only when the track changes.",
    ),
    CallAdvice(
        FindingId.LOAD_IN_LOOP,
        condition=lambda record: record.callee_name == "pygame.image.load",
        fix=f"{LOAD_ONCE} share the surface.",
    ),
    CallAdvice(
        FindingId.MASK_REBUILT,
        "collide_mask",
        message="collide_mask builds a mask for each test, because these sprites have no mask.",
        fix="Set sprite.mask = pygame.mask.from_surface(sprite.image) wherever you set its image.",
    ),
    CallAdvice(
        FindingId.PER_PIXEL_LOOP,
        ("pygame.", "Surface."),
        fix="Work on all of the pixels at once, with NumPy and pygame.surfarray, or with fill() "
        "and a blend flag. If the result does not change, make it once.",
    ),
    CallAdvice(
        FindingId.REPEATED_TEXT,
        "pygame.",
        message="{callee} renders the same text in every frame.",
        fix="Keep the surface and render again only when the text changes, as a function with "
        "@functools.lru_cache around the call does.",
    ),
    CallAdvice(
        FindingId.SURFACE_PER_FRAME,
        "Surface.copy",
        message="A surface of {detail} is copied in every frame, and the copy is thrown away.",
        fix="Blit the original and draw on top of that, or copy only the part that you change.",
    ),
    CallAdvice(
        FindingId.UNCONVERTED_SURFACE,
        condition=lambda record: bool(record.has_alpha),
        fix=f"{_CONVERT} .convert_alpha(), or .convert() if it is opaque.",
    ),
    CallAdvice(FindingId.UNCONVERTED_SURFACE, fix=f"{_CONVERT} .convert()."),
    PresentAdvice(
        ("pygame.display.flip", "pygame.display.update"),
        fix="Draw everything first, and then call display.flip() once, or display.update() once "
        "with a list of rectangles.",
    ),
)
