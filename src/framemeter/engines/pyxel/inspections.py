"""Registers the inspectors of Pyxel's calls."""

from framemeter.findings.detection import Detection
from framemeter.findings.pixel_loops.detector import PixelCallInspector


def register_inspectors(detection: Detection) -> None:
    for path in ("pset", "pget", "Image.pset", "Image.pget"):
        detection.add_inspector(f"pyxel:{path}", PixelCallInspector)
