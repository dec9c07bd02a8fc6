"""The layout of MeterLog.txt and MeterEvents.txt. It runs in the game, without NumPy."""

from collections.abc import Callable, Iterable

from framemeter.format.constants import ACCUMULATE, ACCUMULATED, DETAIL, ENTER, EXIT, INFO, RESUME
from framemeter.format.display_text import escape_unprintable

MIN_LOGGED_US = 3
INDENT = "|-"
# The name of the recorder's threads, which meter logs omit.
PROFILER_THREAD_NAME = "framemeter"

# The time, operation, site id and text. A plain tuple, since a log can have millions of them.
type Event = tuple[int, int, int, str]


def format_header(thread: str | None = None, first_event: int = 0) -> str:
    """Return the line that starts a thread's rows. `thread` is None for the frame thread."""
    title = "Frame Processing" if thread is None else f"thread {escape_unprintable(thread)}"
    return f"Starting meter report for {title}; starting event {first_event}; units are usecs\n"


def is_meter_log(head: bytes) -> bool:
    """Return whether a file that starts with `head` is a meter log."""
    return head.startswith(format_header().rstrip().encode())


class SiteNameCache(dict[int, str]):
    """A cache of each site's escaped name, by site id."""

    def __init__(self, get_name: Callable[[int], str]) -> None:
        self._get_name = get_name

    def __missing__(self, site_id: int) -> str:
        name = escape_unprintable(self._get_name(site_id))
        # A leading star marks an accumulating meter.
        self[site_id] = escaped = "\\" + name if name.startswith("*") else name
        return escaped


class _Accumulator:
    def __init__(self) -> None:
        self.open_count = 0
        self.total_time = 0
        self.zone_depth = 0  # only the outermost zone of a recursion adds its time
        self.start_time = 0


class MeterLogFormatter:
    """Formats one thread's events as the rows of both files."""

    def __init__(self, names: SiteNameCache, start_time: int, units_per_us: float) -> None:
        self._names = names
        self._start_time = start_time
        self._units_per_us = units_per_us
        self._log_rows: list[str] = []
        self._event_rows: list[str] = []
        self._log_indent = self._events_indent = ""
        # Each open zone's name and start, its accumulator, and the two enclosing indents.
        self._stack: list[tuple[str, int, _Accumulator | None, str, str]] = []
        self._accumulators: dict[int, _Accumulator] = {}
        self._pending_row = ""  # an Enter row that MeterLog.txt omits if its zone is too short

    def __len__(self) -> int:
        """Return the number of buffered events."""
        return len(self._event_rows)

    def pop_text(self) -> tuple[str, str]:
        """Return the text of MeterLog.txt and of MeterEvents.txt since the last call."""
        texts = "".join(self._log_rows), "".join(self._event_rows)
        self._log_rows, self._event_rows = [], []
        return texts

    def add_events(self, events: Iterable[Event]) -> None:
        # The game waits for this loop, so it uses only local variables.
        names, start_time, per_us = self._names, self._start_time, self._units_per_us
        stack, accumulators, pending_row = self._stack, self._accumulators, self._pending_row
        add_log_row, add_event_row = self._log_rows.append, self._event_rows.append
        log_indent, indent = self._log_indent, self._events_indent
        for time, operation, site_id, text in events:
            if operation == EXIT:
                name, start, accumulator, log_indent, indent = stack.pop()
                us = int((time - start) / per_us)
                row = f"{us} {indent}Exit {name}\n"
                add_event_row(row)
                if accumulator:
                    accumulator.zone_depth -= 1
                    if not accumulator.zone_depth:
                        accumulator.total_time += time - accumulator.start_time
                elif not pending_row or us >= MIN_LOGGED_US:
                    add_log_row(pending_row)
                    add_log_row(row if log_indent == indent else f"{us} {log_indent}Exit {name}\n")
                pending_row = ""
                continue
            if operation in (ENTER, RESUME):
                if pending_row:
                    add_log_row(pending_row)
                name, accumulator = names[site_id], accumulators.get(site_id)
                us = int((time - start_time) / per_us)
                row = f"{us} {indent}Enter {name}\n"
                add_event_row(row)
                stack.append((name, time, accumulator, log_indent, indent))
                if accumulator:
                    pending_row = ""
                    if not accumulator.zone_depth:
                        accumulator.start_time = time
                    accumulator.zone_depth += 1
                else:
                    pending_row = (
                        row if log_indent == indent else f"{us} {log_indent}Enter {name}\n"
                    )
                    log_indent += INDENT
                indent += INDENT
            elif instant := self._format_instant(time, operation, site_id, text):
                us, label = int(instant[0] / per_us), instant[1]
                add_log_row(f"{pending_row}{us} {log_indent}{label}\n")
                add_event_row(f"{us} {indent}{label}\n")
                pending_row = ""
        self._pending_row, self._log_indent, self._events_indent = pending_row, log_indent, indent

    def _format_instant(
        self, time: int, operation: int, site_id: int, text: str
    ) -> tuple[int, str] | None:
        """Return the time and text of the row, if any, of an event that is not a zone's."""
        if operation in (INFO, DETAIL):
            return time - self._start_time, f"Info {escape_unprintable(text)}"
        if operation == ACCUMULATE:
            accumulator = self._accumulators.setdefault(site_id, _Accumulator())
            accumulator.open_count += 1
            accumulator.total_time, accumulator.start_time = 0, time
            return time - self._start_time, f"Enter *{self._names[site_id]}"
        if operation == ACCUMULATED and (closing := self._accumulators.get(site_id)):
            closing.open_count -= 1
            if not closing.open_count:
                del self._accumulators[site_id]
            open_time = time - closing.start_time if closing.zone_depth else 0
            return closing.total_time + open_time, f"Exit *{self._names[site_id]}"
        return None

    def close_zones(self, time: int) -> None:
        self.add_events([(time, EXIT, 0, "")] * len(self._stack))

    def close_all(self, time: int) -> None:
        """Close every open zone and accumulator, so that every Enter has its Exit."""
        self.close_zones(time)
        for site_id, accumulator in reversed(list(self._accumulators.items())):
            self.add_events([(time, ACCUMULATED, site_id, "")] * accumulator.open_count)
