"""Attributes a call to the line of user code that is responsible for it."""

import sys
from types import FrameType

from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import source_location
from framemeter.recorder.tracing import sites

# A module prefix that matches every module.
ANY_LIBRARY = ("",)


class CallLocator:
    def __init__(self) -> None:
        # Inspected library functions, which account for all calls that they make.
        self.inspected_code_ids: set[int] = set()
        # The offset of the running call in each code object on the main loop's stack, by its id.
        self.main_loop_offsets: dict[int, int] = {}

    def record_main_loop(self) -> None:
        """Record the current stack as the main loop's. Call it at a frame boundary."""
        self.main_loop_offsets = {}
        frame: FrameType | None = sys._getframe()
        while frame:
            self.main_loop_offsets[id(frame.f_code)] = frame.f_lasti
            frame = frame.f_back

    def find_site_id(self, frame: FrameType | None, module_prefixes: tuple[str, ...]) -> int | None:
        """Return the site of the innermost user line, from `frame` outwards.

        Return None if a module that matches none of `module_prefixes` lies between, or if the line
        only runs the engine's main loop, in which case the engine made the call by itself.
        """

        def can_skip(library_frame: FrameType) -> bool:
            if id(library_frame.f_code) in self.inspected_code_ids:
                return False
            module_name = library_frame.f_globals.get("__name__")
            return type(module_name) is str and module_name.startswith(module_prefixes)

        frame = source_location.find_user_frame(frame, can_skip)
        if frame is None or (code_id := id(frame.f_code)) in self.inspected_code_ids:
            return None
        if self.main_loop_offsets.get(code_id) == frame.f_lasti:
            return None
        return sites.intern_site_at_frame(SiteKind.LINE, frame.f_code.co_qualname, frame).id
