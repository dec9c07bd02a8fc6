"""Registers the inspectors of Ursina's calls. Panda3D's inspectors cover its scene graph."""

from types import FrameType

from framemeter.findings.detection import Detection
from framemeter.findings.repeated_calls.detector import LabelInspector
from framemeter.instrumentation.callees import get_attributes
from framemeter.recorder.tracing.state import read_ticks


class _TextInspector(LabelInspector):
    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        # Panda3D would build the glyphs' geometry when it draws. Building it now lets it be timed.
        start_tick = read_ticks()
        for path in get_attributes(frame.f_locals["self"]).get("text_nodes", ()):
            path.node().get_internal_geom()
        super().on_return(frame, elapsed_ticks + read_ticks() - start_tick)


def register_inspectors(detection: Detection) -> None:
    detection.collection_search.member_attributes.append("_entities")
    detection.add_inspector("ursina:Text.text", _TextInspector)
