"""Tracks the GL objects that a line creates in every frame, until one of them is released."""

from functools import partial

from framemeter.findings.graphics_sampling.line_calls import ResultObserver
from framemeter.findings.graphics_sampling.sampler import GraphicsSampler, get_stats_location
from framemeter.format.schema.graphics import GLLeak, GLLeakSummary, GraphicsCallKind
from framemeter.graphics.opengl import object_functions
from framemeter.graphics.opengl.function_pointers import FunctionPointers
from framemeter.graphics.opengl.object_functions import OBJECT_KINDS
from framemeter.instrumentation.source_location import SourceLocation
from framemeter.recorder.tracing.state import state

_CHECK_INTERVAL_FRAMES = 12
_MAX_OBJECTS = 100_000
_MAX_CREATORS = 50
# A line that stops creating objects is still reported if it did so in this many frames.
_MIN_ENDED_FRAMES = 1000


class _Creator:
    """The history of one line's objects of one kind."""

    def __init__(self) -> None:
        self.object_count = self.frame_count = self.checked_frame_count = 0
        self.last_frame = -1
        self.first_release_frame: int | None = None


class LeakDetector:
    """Starts to track a line in the sampler's counting step. Its own windows drop the lines."""

    def __init__(self, sampler: GraphicsSampler, pointers: FunctionPointers) -> None:
        self._table, self._clock = sampler.table, sampler.clock
        self._creators: dict[tuple[SourceLocation, str], _Creator] = {}
        self._ended_creators: dict[tuple[SourceLocation, str], _Creator] = {}
        self._live_objects: dict[tuple[str, int], _Creator] = {}  # by kind and name
        self._is_counting = False
        self._next_check_frame = 0
        self._group = pointers.add_group(
            object_functions.LIFETIME_SIGNATURES,
            lambda name: ResultObserver(partial(self._on_call, name)),
        )
        sampler.counting_hooks.add(self._on_counting_switch)
        sampler.timing_hooks.add(self._on_timing_switch)
        sampler.timing_predicates[GraphicsCallKind.CREATE_OBJECT] = lambda stats: True

    def get_due_frame(self) -> int | None:
        return self._next_check_frame if self._creators else None

    def sample_window(self) -> None:
        """Stop tracking the lines that release their objects or no longer create them steadily."""
        frame_number = self._clock.get_frame_number()
        self._next_check_frame = frame_number + _CHECK_INTERVAL_FRAMES
        is_full = len(self._live_objects) > _MAX_OBJECTS
        for key, creator in list(self._creators.items()):
            previous_count = creator.checked_frame_count
            creator.checked_frame_count = creator.frame_count
            is_steady = frame_number - creator.last_frame < _CHECK_INTERVAL_FRAMES and (
                not previous_count
                or 2 * (creator.frame_count - previous_count) >= _CHECK_INTERVAL_FRAMES
            )
            if creator.first_release_frame is not None:
                del self._creators[key]
                self._ended_creators.pop(key, None)
            elif is_full or not is_steady:
                del self._creators[key]
                if is_full or creator.frame_count >= _MIN_ENDED_FRAMES:
                    self._ended_creators[key] = creator
        if not self._creators:
            self._live_objects.clear()
            self._group.set_enabled(False)

    def write_summary(self) -> None:
        leaks = [
            GLLeak(*location, object_kind, creator.object_count, creator.frame_count)
            for (location, object_kind), creator in (self._ended_creators | self._creators).items()
            # A program that is exiting may release everything after its last frame.
            if creator.first_release_frame in (None, self._clock.get_frame_number())
        ]
        state.write_metadata(GLLeakSummary(tuple(leaks)))

    def _on_counting_switch(self, is_starting: bool) -> None:
        self._is_counting = is_starting
        self._group.set_enabled(is_starting or bool(self._creators))

    def _on_timing_switch(self, is_starting: bool) -> None:
        # Tracking an object takes longer than creating it, and would inflate its line's time.
        self._group.set_enabled(not is_starting and bool(self._creators))

    def _on_call(self, function_name: str, arguments: tuple[int, ...]) -> None:
        is_release = function_name in object_functions.DELETE_FUNCTIONS
        handle_object = self._on_released if is_release else self._on_created
        if object_kind := OBJECT_KINDS.get(function_name):
            for name in object_functions.read_object_names(*arguments[-2:]):
                handle_object(object_kind, name)
        else:
            handle_object("program", arguments[0])

    def _on_created(self, object_kind: str, name: int) -> None:
        if (object_kind, name) in self._live_objects:
            if object_kind == "program":
                return  # it was linked again
            self._on_released(object_kind, name)  # unobserved, such as with its context
        if len(self._live_objects) > _MAX_OBJECTS:
            return
        if stats := self._table.add_call(GraphicsCallKind.CREATE_OBJECT):
            key = (get_stats_location(stats), object_kind)
            creator = self._creators.get(key)
            if creator is None and self._is_counting and len(self._creators) < _MAX_CREATORS:
                creator = self._creators[key] = _Creator()
            if creator:
                frame_number = self._clock.get_frame_number()
                self._live_objects[object_kind, name] = creator
                creator.object_count += 1
                creator.frame_count += creator.last_frame != frame_number
                creator.last_frame = frame_number

    def _on_released(self, object_kind: str, name: int) -> None:
        creator = self._live_objects.pop((object_kind, name), None)
        if creator and creator.first_release_frame is None:
            creator.first_release_frame = self._clock.get_frame_number()
