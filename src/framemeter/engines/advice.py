"""Collects the engine-specific advice that the rules of findings need."""

from framemeter.engines import registry
from framemeter.findings.finding import Advice


def load_advice() -> list[Advice]:
    """Return the `ADVICE` rows of every engine's advice.py and graphics_advice.py."""
    return [
        row
        for part_name in ("advice", "graphics_advice")
        for part in registry.import_parts(part_name)
        for row in part.ADVICE
    ]
