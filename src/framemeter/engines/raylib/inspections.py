"""Registers the inspectors of raylib's calls."""

from framemeter.findings.detection import Detection
from framemeter.findings.pixel_loops.detector import PixelCallInspector


def register_inspectors(detection: Detection) -> None:
    for name in ("draw_pixel", "image_draw_pixel", "get_image_color"):
        detection.add_inspector(f"pyray:{name}", PixelCallInspector)
        detection.add_inspector(f"raylib:{name.title().replace('_', '')}", PixelCallInspector)
