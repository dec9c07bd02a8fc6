"""The overlay's state, and the schedule of its redraws. Most frames reuse the last image."""

from collections.abc import Callable
from functools import partial

from framemeter.overlay.canvas import Canvas
from framemeter.overlay.frame_selection import FrameSelection
from framemeter.overlay.frame_tree import ZoneCaption, find_hitch_cause
from framemeter.overlay.graph import FrameGraph
from framemeter.overlay.keys import Action
from framemeter.overlay.layout import PageContent, PageLayout
from framemeter.overlay.timeline import FrameTimeline, RecentHitch
from framemeter.recorder import metering
from framemeter.recorder.recording import Recording
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.state import read_ticks, state

# Numbers that change more often than this cannot be read.
_TEXT_PERIOD_NS = 0.333e9
_GRAPH_PERIOD_NS = 0.06e9
_GRAPH_SPAN_NS = 2.05e9
# A little under 1/60 s, so that at 60 FPS each frame has a bar.
_MIN_BAR_NS = 14e6
_ROWS_PER_SCROLL_STEP = 3


class Panel:
    def __init__(self, recording: Recording) -> None:
        self.is_expanded = False
        self.graph: FrameGraph | None = None
        self._recording = recording
        self._timeline = FrameTimeline()
        self._selection = FrameSelection()
        self._page: PageLayout | None = None
        self._canvas = Canvas(0, 0, 0, 0)
        self._text_due_tick = self._graph_due_tick = 0
        self._analyzed_hitch: RecentHitch | None = None
        self._hitch_cause = ZoneCaption("")

    def perform_action(self, action: Action) -> None:
        match action:
            case Action.TOGGLE_EXPANDED:
                self.is_expanded = not self.is_expanded
                self._selection = FrameSelection()
            case Action.TOGGLE_PAUSE:
                self._selection.toggle_pause()
            case Action.SELECT_PREVIOUS:
                self._selection.select_adjacent(-1)
            case Action.SELECT_NEXT:
                self._selection.select_adjacent(1)
            case Action.SELECT_SLOWEST:
                self._selection.select_next_slowest()
            case Action.CYCLE_FILTER:
                self._selection.cycle_filter()
        self._text_due_tick = 0

    def scroll_rows(self, steps_up: float) -> None:
        self._selection.first_row_index -= round(steps_up * _ROWS_PER_SCROLL_STEP)
        self._text_due_tick = 0

    def find_click_handler(self, x: float, y: float) -> Callable[[], None] | None:
        """Return the handler for a click, or None if the click is the program's.

        The compact overlay consumes only the clicks on its button.
        """
        x, y = x - self._canvas.left, y - self._canvas.top
        if not (self._page and 0 <= x < self._canvas.width and 0 <= y < self._canvas.height):
            return None
        if action := self._page.find_button(x, y):
            return partial(self.perform_action, action)
        if not self.is_expanded:
            return None
        return partial(self._select_frame, self.graph.find_frame(x, y) if self.graph else None)

    def _select_frame(self, frame: FinishedFrame | None) -> None:
        if frame:
            self._selection.select_frame(frame)
            self._text_due_tick = 0

    def render(self, width: int, height: int) -> Canvas:
        """Return the image for a framebuffer of this size, redrawing the parts that are due."""
        tick, page = read_ticks(), self._page
        if tick >= self._text_due_tick or not page or page.window_size != (width, height):
            self._text_due_tick = tick + state.convert_to_ticks(_TEXT_PERIOD_NS)
            self._draw_page(width, height)
        elif tick < self._graph_due_tick:
            return self._canvas
        else:
            self._process_new_frames(page.bar_count, select_latest=False)
        self._graph_due_tick = tick + state.convert_to_ticks(_GRAPH_PERIOD_NS)
        self._draw_graph()
        self._canvas.version += 1
        return self._canvas

    def _process_new_frames(self, bar_count: int, select_latest: bool) -> None:
        self._timeline.process_new_frames(max(_MIN_BAR_NS, _GRAPH_SPAN_NS / bar_count))
        if self.is_expanded:
            self._selection.follow_latest(select_latest)

    def _draw_page(self, width: int, height: int) -> None:
        page = self._page = PageLayout(width, height, self._selection if self.is_expanded else None)
        self._process_new_frames(page.bar_count, select_latest=True)
        last = self._timeline.last_hitch
        if last and last is not self._analyzed_hitch:
            self._analyzed_hitch = last
            self._hitch_cause = find_hitch_cause(last.hitch, last.baseline)
        content = PageContent(
            self._timeline.compute_statistics(),
            last.hitch.frame if last else None,
            self._hitch_cause,
            metering.get_mode(self._recording),
        )
        self._canvas = page.draw(self._canvas, content)
        if page.graph != self.graph:  # an equal graph is kept for its cache of bars
            self.graph = page.graph

    def _draw_graph(self) -> None:
        graph, selection = self.graph, self._selection
        if graph:
            if self.is_expanded:
                visible_frames = selection.get_visible_frames(graph.capacity)
            else:
                visible_frames = list(self._timeline.bar_frames)[-graph.capacity :]
            selected_frame = selection.selected_frame if selection.is_paused else None
            graph.draw(self._canvas, visible_frames, self._timeline.hitch_indices, selected_frame)
