"""Registers the inspectors of arcade's calls."""

from functools import partial
from types import FrameType

from framemeter.findings.call_inspector import CallInspector
from framemeter.findings.detection import Detection
from framemeter.findings.repeated_calls.detector import MAX_INSPECTED_CALLS, LabelInspector
from framemeter.findings.site_inspector import CallAction, CallSiteInspector, InspectionContext


class _TextDrawInspector(CallSiteInspector):
    """Ends the timing of `draw_text` where it draws, since the fixed program must draw too."""

    needs_second_frame = True

    def __init__(self, calls: CallInspector, callee_name: str, context: InspectionContext) -> None:
        super().__init__(context)
        self._calls = calls

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        if frame.f_back and frame.f_back.f_code.co_name == "draw_text":
            self._calls.stop_timing(frame.f_back)
        elif self.call_count > MAX_INSPECTED_CALLS:
            return CallAction.DISABLE
        return CallAction.CONTINUE


def register_inspectors(detection: Detection) -> None:
    detection.collection_search.member_attributes.append("sprite_list")
    detection.add_inspector("arcade:Text.__init__", LabelInspector, "arcade.Text")
    detection.add_inspector("arcade:draw_text", LabelInspector)
    detection.add_inspector("arcade:Text.draw", partial(_TextDrawInspector, detection.calls))
