"""The state of the expanded overlay: the frames that it lists, and the selected one."""

from bisect import bisect_left
from operator import attrgetter

from framemeter.overlay import timeline
from framemeter.overlay.frame_tree import FrameTree, RetainedFrame, ZonesUnavailableError
from framemeter.recorder.tracing import frames
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.frames import FinishedFrame


class FrameSelection:
    def __init__(self) -> None:
        self.is_paused = False
        # If set, only the frames during which a frame of this series ended are listed.
        self.filter_series: frames.LiveSeries | None = None
        self.selected_frame: FinishedFrame | None = None
        # The zones of `selected_frame`. If None, `missing_tree_reason` says why.
        self.tree: FrameTree | None = None
        self.missing_tree_reason = ""
        self.first_row_index = 0
        self._listed_frames: list[FinishedFrame] = []
        self._visible_end_index = 0
        # The rest is filled only while paused.
        self._frames_by_series: dict[frames.LiveSeries | None, list[FinishedFrame]] = {}
        self._segments_by_frame: dict[FinishedFrame, list[Segment] | None] = {}
        self._unvisited_slowest: list[FinishedFrame] = []

    def follow_latest(self, select_latest: bool) -> None:
        """List the recent frames, unless paused."""
        if not self.is_paused:
            recent, series = list(frames.main_series.recent), self.filter_series
            self._listed_frames = timeline.filter_by_series(recent, series) if series else recent
            self._visible_end_index = len(self._listed_frames)
            if select_latest:
                self._set_selected(self._listed_frames[-1] if self._listed_frames else None)

    def get_visible_frames(self, max_count: int) -> list[FinishedFrame]:
        """Return the frames for the graph, which scrolls just enough to show the selected one."""
        if self.is_paused and self.selected_frame:
            index = self._find_index(self.selected_frame)
            self._visible_end_index = min(
                max(self._visible_end_index, index + 1), index + max_count
            )
        end_index = min(max(self._visible_end_index, max_count), len(self._listed_frames))
        return self._listed_frames[max(end_index - max_count, 0) : end_index]

    def toggle_pause(self) -> None:
        if self.is_paused:
            self.is_paused = False
            self._frames_by_series, self._segments_by_frame, self._unvisited_slowest = {}, {}, []
        else:
            self._pause()

    def _pause(self) -> None:
        """Retain the recent frames and their segments, which the recorder soon releases."""
        if self.is_paused:
            return
        self.follow_latest(select_latest=True)
        self.is_paused = True
        recent = list(frames.main_series.recent)
        self._frames_by_series = {None: recent}
        for series in frames.table[1:]:
            self._frames_by_series[series] = timeline.filter_by_series(recent, series)
        self._segments_by_frame = {frame: frame.segments for frame in recent}
        self._segments_by_frame |= {
            frame: segments for *_, frame, segments in frames.main_series.slowest
        }

    def select_frame(self, frame: FinishedFrame) -> None:
        self._pause()
        self._set_selected(frame)

    def select_adjacent(self, offset: int) -> None:
        """Select the next listed frame if `offset` is 1, or the previous one if it is -1."""
        self._pause()
        listed = self._listed_frames
        if self.selected_frame and listed:
            index = self._find_index(self.selected_frame)
            is_unlisted = index == len(listed) or listed[index] is not self.selected_frame
            index += offset - (is_unlisted and offset > 0)
            self._set_selected(listed[min(max(index, 0), len(listed) - 1)])

    def select_next_slowest(self) -> None:
        """Select the slowest frame, and on each further call the next slowest."""
        self._pause()
        candidates = self._listed_frames if self.filter_series else self._segments_by_frame
        unvisited = self._unvisited_slowest or sorted(candidates, key=timeline.get_net_ticks)
        self._set_selected(unvisited.pop() if unvisited else None)
        self._unvisited_slowest = unvisited

    def cycle_filter(self) -> None:
        choices = list(self._frames_by_series) if self.is_paused else [None, *frames.table[1:]]
        self.filter_series = choices[(choices.index(self.filter_series) + 1) % len(choices)]
        if self.is_paused:
            self._listed_frames = self._frames_by_series[self.filter_series]
            self._visible_end_index = len(self._listed_frames)
            self._unvisited_slowest = []

    def _find_index(self, frame: FinishedFrame) -> int:
        return bisect_left(self._listed_frames, frame.index, key=attrgetter("index"))

    def _set_selected(self, frame: FinishedFrame | None) -> None:
        self.selected_frame = frame
        self._unvisited_slowest = []
        if self.is_paused:
            self.first_row_index = 0
        self.tree, self.missing_tree_reason = None, "no frames yet"
        if frame:
            segments = self._segments_by_frame.get(frame) or frame.segments
            try:
                self.tree = FrameTree(RetainedFrame(frame, segments))
            except ZonesUnavailableError as error:
                self.missing_tree_reason = str(error)
