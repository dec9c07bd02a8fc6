"""The frame graph: a bar for each frame, a line for the budget and a line for the GPU time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from framemeter.overlay import colors
from framemeter.overlay.canvas import Canvas
from framemeter.overlay.timeline import get_counter_value, get_work_ms
from framemeter.recorder.history import convert_ticks_to_ms
from framemeter.recorder.tracing.frames import FinishedFrame

GPU_COUNTER = "gpu_ms"
_HIGHLIGHT_TABLE = bytes.maketrans(
    bytes([colors.GRAPH_BACKGROUND, colors.WAIT, colors.NORMAL, colors.WARNING, colors.HITCH]),
    bytes([colors.BORDER, colors.DIM_TEXT, colors.TEXT, colors.TEXT, colors.TEXT]),
)


@dataclass
class FrameGraph:
    """Lengths are in canvas pixels. `max_ms` is the time at the top edge."""

    x: int
    y: int
    width: int
    height: int
    bar_width: int
    line_width: int
    max_ms: float
    budget_ms: float
    # The frames that were drawn last, with the newest at the right edge.
    _visible_frames: Sequence[FinishedFrame] = field(default=(), compare=False)
    _bar_cache: dict[FinishedFrame, bytes] = field(default_factory=dict, compare=False)

    @property
    def capacity(self) -> int:
        return self.width // self.bar_width

    def find_frame(self, x: float, y: float) -> FinishedFrame | None:
        """Return the frame whose bar is at this point of the canvas."""
        frame_count = len(self._visible_frames)
        index = frame_count - 1 - int((self.x + self.width - 1 - x) // self.bar_width)
        is_on_bar = self.y <= y < self.y + self.height and 0 <= index < frame_count
        return self._visible_frames[index] if is_on_bar else None

    def draw(
        self,
        canvas: Canvas,
        frames: Sequence[FinishedFrame],
        hitch_indices: set[int],
        selected_frame: FinishedFrame | None,
    ) -> None:
        self._visible_frames = frames
        cache = self._bar_cache
        if len(cache) > 2 * self.capacity:
            cache = self._bar_cache = {frame: cache[frame] for frame in frames if frame in cache}
        bars = [
            cache.get(frame) or self._render_bar(frame, frame.index in hitch_indices)
            for frame in frames
        ]
        if selected_frame is not None and selected_frame in frames:
            index = frames.index(selected_frame)
            bars[index] = bars[index].translate(_HIGHLIGHT_TABLE)
        columns = b"".join(bars).rjust(self.width * self.height, bytes([colors.GRAPH_BACKGROUND]))
        canvas.paste_columns(self.x, self.y, self.height, columns)
        budget_y = self.y + self.height - self._to_pixels(self.budget_ms) - self.line_width
        canvas.fill_rect(self.x, budget_y, self.width, self.line_width, colors.DIM_TEXT)

    def _to_pixels(self, time_ms: float) -> int:
        return min(max(round(time_ms / self.max_ms * self.height), 0), self.height)

    def _render_bar(self, frame: FinishedFrame, is_hitch: bool) -> bytes:
        """Return the columns of the bar for `frame`, and cache them."""
        frame_ms, work_ms = convert_ticks_to_ms(frame.end - frame.start), get_work_ms(frame)
        work_color = colors.WARNING if work_ms > 1.05 * self.budget_ms else colors.NORMAL
        wait_color = colors.WAIT
        if is_hitch:
            work_color, wait_color = colors.HITCH, colors.HITCH - colors.RAMP_LENGTH // 2
        # From the bottom up: work, overhead and wait.
        column = bytearray([work_color]) * max(self._to_pixels(work_ms), 1)
        column = column.ljust(
            self._to_pixels(frame_ms - convert_ticks_to_ms(frame.wait)), bytes([colors.OVERHEAD])
        )
        column = column.ljust(self._to_pixels(frame_ms), bytes([wait_color]))
        gap_column = bytearray([colors.GRAPH_BACKGROUND]) * self.height
        column += gap_column[len(column) :]
        gpu_ms = get_counter_value(frame, GPU_COUNTER)
        if gpu_ms is not None:
            start = min(self._to_pixels(gpu_ms), self.height - self.line_width)
            line = slice(start, start + self.line_width)
            column[line] = gap_column[line] = bytes([colors.ACCENT]) * self.line_width
        gap_width = self.bar_width // 3
        bar = bytes(column[::-1] * (self.bar_width - gap_width) + gap_column[::-1] * gap_width)
        self._bar_cache[frame] = bar
        return bar
