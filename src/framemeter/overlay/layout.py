"""Lays out and draws the overlay. Lengths are in units, which are pixels at about 720 rows.

What does not fit in a small window is omitted, since smaller text could not be read.
"""

from dataclasses import dataclass

from framemeter.format.schema.kinds import SiteKind
from framemeter.overlay import colors, page_values
from framemeter.overlay.canvas import Canvas
from framemeter.overlay.colors import ACCENT, BORDER, DIM_TEXT, NORMAL, OVERHEAD, TEXT, WARNING
from framemeter.overlay.font import get_font
from framemeter.overlay.frame_selection import FrameSelection
from framemeter.overlay.frame_tree import FrameTree, ZoneCaption, ZoneNode
from framemeter.overlay.graph import GPU_COUNTER, FrameGraph
from framemeter.overlay.keys import Action
from framemeter.overlay.page_values import UNKNOWN_VALUE, LabeledValue, format_duration, format_ms
from framemeter.overlay.timeline import RecentStatistics, get_work_ms
from framemeter.recorder.history import convert_ticks_to_ms
from framemeter.recorder.metering import MeterMode
from framemeter.recorder.tracing import frames
from framemeter.recorder.tracing.state import read_ticks, state

_COMPACT_WIDTH, _EXPANDED_WIDTH, _CELL_WIDTH = 336, 616, 150
_PADDING, _ROW_HEIGHT, _HEADER_HEIGHT, _TOOLBAR_HEIGHT = 8, 15, 32, 25
_MAX_TREE_ROWS = 16
_HITCH_HIGHLIGHT_NS = 5e9
_COLORS_BY_KIND = {SiteKind.WAIT: DIM_TEXT, SiteKind.OVERHEAD: OVERHEAD}
_COLORS_BY_KIND |= dict.fromkeys((SiteKind.LOAD, SiteKind.IMPORT, SiteKind.GC), WARNING)
_METER_LABELS = {
    MeterMode.ON: "metering",
    MeterMode.FRAME: "metering one frame",
    MeterMode.LONGEST: "metering longest",
}


@dataclass(frozen=True)
class PageContent:
    statistics: RecentStatistics | None
    last_hitch: frames.FinishedFrame | None
    hitch_cause: ZoneCaption
    meter_mode: MeterMode


class PageLayout:
    """One drawing of everything but the graph's bars. It is expanded if it has a `selection`."""

    def __init__(self, width: int, height: int, selection: FrameSelection | None) -> None:
        self.window_size = (width, height)
        self.graph: FrameGraph | None = None
        self._button_rects: dict[Action, tuple[int, int, int, int]] = {}
        self._selection = selection
        self._scale = max(int(min(width / 960, height / 680) * 2) / 2, 1)
        self._font = get_font(self._scale)
        self._margin = self._to_px(_PADDING) if min(width, height) >= 300 else 0
        preferred_width = self._to_px(_EXPANDED_WIDTH if selection else _COMPACT_WIDTH)
        self._width = max(min(preferred_width, width - 2 * self._margin), 1)
        self._left, self._right = self._to_px(_PADDING), self._width - self._to_px(_PADDING)
        self._y = self._to_px(_PADDING)  # the top of the current row
        self.bar_count = max((self._right - self._left) // self._to_px(2), 1)

    def _to_px(self, units: float) -> int:
        return int(units * self._scale + 0.5)

    def find_button(self, x: float, y: float) -> Action | None:
        for action, (left, top, width, height) in self._button_rects.items():
            if left <= x < left + width and top <= y < top + height:
                return action
        return None

    def draw(self, previous_canvas: Canvas, content: PageContent) -> Canvas:
        """Return the drawn canvas, which is `previous_canvas` unless the bounds have changed."""
        selection, row_height = self._selection, self._to_px(_ROW_HEIGHT)
        max_height = self.window_size[1] - 2 * self._margin
        graph_height = min(self._to_px(72 if selection else 44), max(max_height // 5, 8))
        height = self._to_px(2 * _PADDING + _HEADER_HEIGHT + 3) + graph_height + 2 * row_height

        def reserve_rows(requested_count: int, free_row_divisor: int) -> int:
            nonlocal height
            free_row_count = max((max_height - height) // row_height, 0)
            row_count = min(requested_count, free_row_count // free_row_divisor)
            height += row_count * row_height
            return row_count

        column_count = max((self._right - self._left) // self._to_px(_CELL_WIDTH), 1)
        simulation_cells = page_values.list_simulation_cells()
        simulation_row_count = reserve_rows(-(-len(simulation_cells) // column_count), 2)
        counter_cells = page_values.list_counter_cells(include_graphics=selection is not None)
        counter_row_count = min(-(-len(counter_cells) // column_count), 6 if selection else 3)
        counter_row_count = reserve_rows(counter_row_count, 4 if selection else 2)
        tree_row_count = 0
        if selection:
            height += self._to_px(_TOOLBAR_HEIGHT + 4) + row_height
            tree_row_count = reserve_rows(_MAX_TREE_ROWS, 1)
        canvas = previous_canvas
        bounds = (self._margin, self._margin, self._width, max(min(height, max_height), 1))
        if bounds == (canvas.left, canvas.top, canvas.width, canvas.height):
            canvas.pixels[:] = bytes(len(canvas.pixels))
        else:
            canvas = Canvas(*bounds)
        self._canvas = canvas

        self._draw_header(content.statistics)
        self._lay_out_graph(graph_height)
        self._draw_legend(content)
        self._draw_cells(simulation_cells, column_count, simulation_row_count)
        self._draw_cells(counter_cells, column_count, counter_row_count)
        self._draw_hitch(content)
        if selection:
            self._draw_toolbar(selection)
            self._draw_tree(selection, tree_row_count)
        canvas.outline_rect(0, 0, canvas.width, canvas.height, BORDER)
        return canvas

    def _draw_text(
        self, x: int, text: str, color: int, max_x: int | None = None, y_offset: int = 0
    ) -> int:
        """Draw `text` on the current row, truncated at `max_x`. Return the x at which it ends."""
        text = self._font.truncate_text(text, (self._right if max_x is None else max_x) - x)
        return self._canvas.draw_text(x, self._y + y_offset, self._font, text, color)

    def _draw_right_aligned(self, right: int, text: str, color: int) -> int:
        """Return the x at which `text` starts."""
        x = right - self._font.measure_width(text)
        self._canvas.draw_text(x, self._y, self._font, text, color)
        return x

    def _draw_header(self, statistics: RecentStatistics | None) -> None:
        canvas, y = self._canvas, self._y
        size, inset, line_width = self._to_px(13), self._to_px(3), int(self._scale)
        button_x, middle = self._right - size, (size - line_width) // 2
        canvas.outline_rect(button_x, y, size, size, BORDER)
        canvas.fill_rect(button_x + inset, y + middle, size - 2 * inset, line_width, DIM_TEXT)
        if not self._selection:
            canvas.fill_rect(button_x + middle, y + inset, line_width, size - 2 * inset, DIM_TEXT)
        click_size = size + 2 * inset
        click_rect = (button_x - inset, y - inset, click_size, click_size)
        self._button_rects[Action.TOGGLE_EXPANDED] = click_rect

        is_over_budget = statistics and statistics.frame_ms > 1.1 * state.budget_ns / 1e6
        fps = f"{statistics.fps:.0f}" if statistics else UNKNOWN_VALUE
        large_font, color = get_font(2.5 * self._scale), WARNING if is_over_budget else NORMAL
        x = canvas.draw_text(self._left, y + line_width, large_font, fps, color)
        x = self._draw_text(x + line_width, "FPS", DIM_TEXT, button_x, self._to_px(_ROW_HEIGHT))
        low_fps = f"{statistics.one_percent_low_fps:.0f}" if statistics else UNKNOWN_VALUE
        draw_count = page_values.get_latest_counter(page_values.DRAW_COUNTER)
        x = max(x + self._to_px(8), self._left + self._to_px(80 if self._is_wider_than(300) else 0))
        for label, value, width in (
            ("1% low", low_fps, 52),
            ("frame", format_duration(statistics.frame_ms if statistics else None), 58),
            ("work", format_duration(statistics.work_ms if statistics else None), 58),
            ("draws", page_values.format_number(draw_count), 58),
        ):
            if x + max(map(self._font.measure_width, (label, value))) < button_x:
                self._draw_text(x, label, DIM_TEXT)
                self._draw_text(x, value, TEXT, y_offset=self._to_px(_ROW_HEIGHT))
            x += self._to_px(width)
        self._y += self._to_px(_HEADER_HEIGHT)

    def _lay_out_graph(self, height: int) -> None:
        budget_ms = state.budget_ns / 1e6
        max_ms = 2 * budget_ms
        while 1.25 * convert_ticks_to_ms(int(frames.main_series.typical_frame_ticks)) > max_ms:
            max_ms *= 2
        bar_width = self._to_px(3 if self._selection else 2)
        if (width := self._right - self._left) >= bar_width:
            self.graph = FrameGraph(
                self._left, self._y, width, height, bar_width, int(self._scale), max_ms, budget_ms
            )
        self._y += height + self._to_px(4)

    def _draw_legend(self, content: PageContent) -> None:
        entries = [(f"budget {format_duration(state.budget_ns / 1e6)}", DIM_TEXT)]
        if (gpu_ms := page_values.get_latest_counter(GPU_COUNTER)) is not None:
            entries.append((f"GPU {format_duration(gpu_ms)}", ACCENT))
        if content.statistics:
            entries.append((f"overlay {format_duration(content.statistics.overhead_ms)}", OVERHEAD))
        if content.meter_mode in _METER_LABELS:
            entries.insert(0, (_METER_LABELS[content.meter_mode], WARNING))
        x, swatch_y = self._left, self._y + self._to_px(4)
        for label, color in entries:
            if x + self._to_px(11) + self._font.measure_width(label) <= self._right:
                self._canvas.fill_rect(x, swatch_y, self._to_px(7), self._to_px(2), color)
                x = self._draw_text(x + self._to_px(11), label, DIM_TEXT) + self._to_px(10)
        self._y += self._to_px(_ROW_HEIGHT + 2)

    def _draw_cells(self, cells: list[LabeledValue], column_count: int, row_count: int) -> None:
        capacity = column_count * row_count
        if 1 < capacity < len(cells):
            cells = [*cells[: capacity - 1], LabeledValue(f"{len(cells) - capacity + 1} more", "")]
        gap = self._to_px(14)
        column_pitch = (self._right - self._left + gap) // column_count
        for start_index in range(0, capacity, column_count):
            for column, cell in enumerate(cells[start_index : start_index + column_count]):
                x = self._left + column * column_pitch
                value_x = self._draw_right_aligned(x + column_pitch - gap, cell.value, TEXT)
                self._draw_text(x, cell.label, DIM_TEXT, value_x - self._to_px(6))
            self._y += self._to_px(_ROW_HEIGHT)

    def _draw_hitch(self, content: PageContent) -> None:
        if frame := content.last_hitch:
            is_new = read_ticks() - frame.end < state.convert_to_ticks(_HITCH_HIGHLIGHT_NS)
            text = f"Hitch {format_duration(convert_ticks_to_ms(frame.end - frame.start))}"
            x = self._draw_text(self._left, text, colors.HITCH if is_new else colors.HITCH - 5)
            self._draw_zone_caption(x + self._to_px(6), self._right, content.hitch_cause, TEXT)
        else:
            text = "No recent hitch" if state.is_counting else "Recording is off"
            self._draw_text(self._left, text, DIM_TEXT)
        self._y += self._to_px(_ROW_HEIGHT)

    def _draw_zone_caption(self, x: int, max_x: int, label: ZoneCaption, color: int) -> None:
        """The location is omitted if it would truncate the name to under half of the width."""
        gap = self._to_px(6)
        location_width = self._font.measure_width(label.location) + gap
        total_width = self._font.measure_width(label.name) + location_width
        if location_width > (max_x - x) / 2 and total_width > max_x - x:
            self._draw_text(x, label.name, color, max_x)
        else:
            x = self._draw_text(x, label.name, color, max_x - location_width)
            self._draw_text(x + gap, label.location, DIM_TEXT, max_x)

    def _draw_toolbar(self, selection: FrameSelection) -> None:
        self._canvas.fill_rect(0, self._y + self._to_px(2), self._width, 1, BORDER)
        self._y += self._to_px(11)
        buttons = [
            (
                Action.TOGGLE_PAUSE,
                "Resume" if selection.is_paused else "Pause",
                selection.is_paused,
            ),
            (Action.SELECT_PREVIOUS, "<", False),
            (Action.SELECT_NEXT, ">", False),
            (Action.SELECT_SLOWEST, "Slowest", False),
        ]
        if series := selection.filter_series:
            name = self._font.truncate_text(series.name, self._to_px(70))
            buttons.append((Action.CYCLE_FILTER, f"Ran {name}", True))
        elif len(frames.table) > 1:
            buttons.append((Action.CYCLE_FILTER, "All frames", False))
        x, padding = self._left, self._to_px(7)
        for action, label, is_active in buttons:
            text_width = self._font.measure_width(label)
            min_width = self._font.measure_width("Resume") if action is Action.TOGGLE_PAUSE else 0
            width = max(text_width, min_width) + 2 * padding
            rect = self._button_rects[action] = (
                x,
                self._y - self._to_px(4),
                width,
                self._to_px(18),
            )
            self._draw_text(x + (width - text_width + 1) // 2, label, ACCENT if is_active else TEXT)
            self._canvas.outline_rect(*rect, ACCENT if is_active else BORDER)
            x += width + self._to_px(4)
        if frame := selection.selected_frame:
            duration = format_duration(convert_ticks_to_ms(frame.end - frame.start))
            title = f"Frame {frame.index:,}: {duration}, work {format_duration(get_work_ms(frame))}"
            title_x = max(x + padding, self._right - self._font.measure_width(title))
            self._draw_text(title_x, title, TEXT)
        self._y += self._to_px(_TOOLBAR_HEIGHT - 4)

    def _draw_tree(self, selection: FrameSelection, row_count: int) -> None:
        if selection.tree is None:
            self._draw_text(self._left, selection.missing_tree_reason.capitalize(), DIM_TEXT)
            return
        rows = selection.tree.list_rows()
        start_index = max(min(selection.first_row_index, len(rows) - row_count), 0)
        selection.first_row_index, end_index = start_index, start_index + row_count
        title = "zones"
        if len(rows) > row_count:
            title += f" {start_index + 1} to {end_index} of {len(rows)}"
        max_x = self._draw_number_columns(("calls", "self ms", "total ms"), DIM_TEXT)
        self._draw_text(self._left, title, DIM_TEXT, max_x)
        max_total_ms = max((node.total_time for _, node in rows), default=0) or 1
        for depth, node in rows[start_index:end_index]:
            self._y += self._to_px(_ROW_HEIGHT)
            self._draw_tree_row(selection.tree, node, depth, max_total_ms)

    def _draw_number_columns(self, texts: tuple[str, str, str], color: int) -> int:
        """Return the x before which the name column must end."""
        right = self._right - (self._to_px(70) if self._is_wider_than(500) else 0)
        for text in reversed(texts if self._is_wider_than(300) else texts[2:]):
            self._draw_right_aligned(right, text, color)
            right -= self._to_px(50)
        return right

    def _is_wider_than(self, units: int) -> bool:
        return self._width > self._to_px(units)

    def _draw_tree_row(self, tree: FrameTree, node: ZoneNode, depth: int, max_ms: float) -> None:
        site = node.site
        assert site is not None, "the root is not a row"
        color = _COLORS_BY_KIND.get(site.kind, TEXT)
        # The later calls of a muted site were not counted.
        call_count = f"{tree.get_call_count(node):,}{'+' if site.is_muted else ''}"
        texts = (call_count, format_ms(max(node.self_time, 0)), format_ms(node.total_time))
        max_x = self._draw_number_columns(texts, color)
        x = self._left + min(self._to_px(8) * depth, (max_x - self._left) // 2)
        label = ZoneCaption(
            tree.format_name(node), tree.format_location(node) if site.is_user_code else ""
        )
        self._draw_zone_caption(x, max_x + self._to_px(10), label, color)
        if self._is_wider_than(500):
            full_width, y, height = self._to_px(62), self._y + self._to_px(2), self._to_px(6)
            self_color = NORMAL if color == TEXT else color
            for time_ms, bar_color in (
                (node.total_time, colors.WAIT),
                (node.self_time, self_color),
            ):
                width = round(full_width * time_ms / max_ms)
                self._canvas.fill_rect(self._right - full_width, y, width, height, bar_color)
