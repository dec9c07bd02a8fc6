"""Registers the inspectors of pyglet's calls."""

from framemeter.findings.detection import Detection
from framemeter.findings.repeated_calls.detector import LabelInspector


def register_inspectors(detection: Detection) -> None:
    for name in ("Label", "HTMLLabel"):
        detection.add_inspector(
            f"pyglet.text:{name}.__init__", LabelInspector, f"pyglet.text.{name}"
        )
    detection.add_inspector("pyglet.text:DocumentLabel.text", LabelInspector, "Label.text")
    detection.add_inspector("pyglet.text:HTMLLabel.text", LabelInspector)
