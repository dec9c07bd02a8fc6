"""A thread's buffer of events and its stack of open zones.

The stack keeps the events balanced, whatever the program does. Uncompiled, a signal handler or a
collection can run at any call, so no call separates an event from its change to the stack.
"""

from array import array

from framemeter.format import constants
from framemeter.instrumentation import native
from framemeter.instrumentation.cpython_compat import FREE_THREADED
from framemeter.recorder.tracing import deferred_imports, sites
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from framemeter.recorder.tracing.counters import LiveCounter

    # The site, key and stack entry of a zone that was closed to be resumed later.
    SuspendedZone = tuple[TracedSite, int, int]

ENTER = constants.ENTER
RESUME = constants.RESUME
EXIT = constants.EXIT
SKIP = constants.SKIP
WINDOW_CALLS = sites.WINDOW_CALLS
OPERAND_MASK = constants.OPERAND_MASK
RECORDED_MASK = ENTER | RESUME
NO_STATISTICS_FLAG = sites.NO_STATISTICS_FLAG
FAST_PATH_FLAG = sites.FAST_PATH_FLAG
SITES: list[TracedSite] = sites.table
FAST_PATH_ENTRIES = native.view_as_int64(sites.fast_path_entries)
MAX_DELTA = 0xFFFF_FFFF

# Buffers start small, since most threads record little.
INITIAL_EVENT_CAPACITY = 256
MAX_EVENTS = 1 << 15
INITIAL_STACK_CAPACITY = 32
CACHE_SLOTS = 4096  # the hot path has its mask as a literal, which compiles to a constant
# Extra capacity, for a SKIP event and for signal handlers that interrupt uncompiled code.
EXTRA_EVENT_CAPACITY = 64
EXTRA_STACK_CAPACITY = 8
MAX_TEXT_LENGTH = 1024
MAX_TEXT_BYTES = 1 << 18
MAX_FRAME_BYTES = 1 << 20
ITEM_OVERHEAD_BYTES = 300


class Segment:
    """A thread's events between two flushes.

    `stack` holds the zones that were open at its start, so it can be decoded on its own.
    """

    def __init__(
        self,
        thread: int,
        start: int,
        end: int,
        stack: bytes,
        deltas: bytes,
        codes: bytes,
        texts: tuple[str, ...],
        text_bytes: int,
    ) -> None:
        self.thread = thread
        self.start = start
        self.end = end
        self.stack = stack
        self.deltas = deltas
        self.codes = codes
        self.texts = texts
        self.count = len(codes) // 4
        self.size = len(stack) + 8 * self.count + text_bytes + ITEM_OVERHEAD_BYTES


def _create_int64_array(count: int) -> Any:
    # Compiled code needs a buffer, and uncompiled code is much quicker with a list.
    return array("q", bytes(8 * count)) if native.COMPILED else [0] * count


class ThreadEventBuffer:
    __slots__ = """id ident token is_internal import_depth caller_site callee_code_address
        yield_counter yield_counter_key wait_ticks present_ticks overhead_ticks frame_segments
        frame_bytes depth _stack_columns event_count generation start_tick last_tick stack texts
        text_bytes _event_columns allocated_capacity capacity flush_threshold keys start_ticks
        child_ticks entries depth_limit deltas codes""".split()

    def __init__(self, id: int, ident: int) -> None:
        self.id = id
        self.ident = ident
        self.token = native.get_thread_token() if ident else 0
        self.is_internal = False  # whether it is one of the recorder's threads
        self.import_depth = 0
        # The call site that is about to call a library function, and that function's code address.
        self.caller_site: TracedSite | None = None
        self.callee_code_address = 0
        # Set while a native call consumes a generator whose yields are counted.
        self.yield_counter: LiveCounter | None = None
        self.yield_counter_key = 0
        self.wait_ticks = self.present_ticks = self.overhead_ticks = 0
        self.frame_segments: list[Segment] | None = None
        self.frame_bytes = 0

        self.depth = 0
        self._stack_columns: list[Any] = []
        self._set_stack_columns([_create_int64_array(INITIAL_STACK_CAPACITY) for _ in range(4)])

        self.event_count = 0
        self.generation = 0  # odd during a flush
        self.start_tick = self.last_tick = native.read_ticks()
        self.stack = b""
        self.texts: list[str] = []
        self.text_bytes = 0
        self._event_columns: list[memoryview] = []
        self.allocated_capacity = 0  # above `capacity` if code that interrupted a flush needed more
        self._grow_event_columns(INITIAL_EVENT_CAPACITY)
        self.capacity = self.flush_threshold = INITIAL_EVENT_CAPACITY

    def _set_stack_columns(self, columns: list[Any]) -> None:
        self.keys = native.view_as_int64(columns[0])
        self.start_ticks = native.view_as_int64(columns[1])
        self.child_ticks = native.view_as_int64(columns[2])  # ticks in finished children
        self.entries = native.view_as_int64(columns[3])  # each site's stack entry
        # The old columns stay alive, since another thread may be reading them.
        self._stack_columns = columns + self._stack_columns
        self.depth_limit = (
            len(self._stack_columns[0])
            // INITIAL_STACK_CAPACITY
            * (INITIAL_STACK_CAPACITY - EXTRA_STACK_CAPACITY)
        )

    def _grow_event_columns(self, capacity: int) -> None:
        """Grows the buffer to the given capacity, and keeps its contents. It never shrinks."""
        columns = [
            memoryview(array("I", bytes(4 * (capacity + EXTRA_EVENT_CAPACITY)))) for _ in range(2)
        ]
        deltas = native.view_as_uint32(columns[0])
        codes = native.view_as_uint32(columns[1])
        # Tested last: uncompiled, code that interrupts the calls above may grow the buffer too.
        if capacity > self.allocated_capacity:
            if self.event_count:
                columns[0][: self.event_count] = self._event_columns[0][: self.event_count]
                columns[1][: self.event_count] = self._event_columns[1][: self.event_count]
            self.deltas = deltas
            self.codes = codes
            self._event_columns = columns
            self.allocated_capacity = capacity

    def write_event(self, code: int) -> int:
        """Writes an event that neither opens nor closes a zone, and returns its tick."""
        if self.event_count >= self.flush_threshold:
            self.flush_segment()
        return self._append_event(code, native.read_ticks())

    def _append_event(self, code: int, now_tick: int) -> int:
        index = self.event_count
        delta = now_tick - self.last_tick
        if delta >> 32:
            if delta < 0:
                now_tick = self.last_tick
                delta = 0
            else:
                self.deltas[index] = 0
                self.codes[index] = SKIP | (delta >> 32)
                delta &= MAX_DELTA
                index += 1
        self.codes[index] = code
        self.event_count = index + 1
        self.deltas[index] = delta
        self.last_tick = now_tick
        return now_tick

    def write_text(self, code: int, text: str) -> None:
        text = sites.truncate_text(text, MAX_TEXT_LENGTH)
        size = 4 * len(text) + 64
        self.write_event(code)
        self.text_bytes += size
        self.texts.append(text)
        if self.text_bytes > MAX_TEXT_BYTES:
            self.flush_segment()

    def _push_entry(self, key: int, entry: int, now_tick: int) -> None:
        top = self.depth + 1
        self.keys[top] = key
        self.entries[top] = entry
        self.start_ticks[top] = now_tick
        self.depth = top

    def _try_open(self, key: int, entry: int, is_function: bool) -> bool:
        if self.token != native.get_thread_token():
            return False
        if is_function and (self.callee_code_address or self.import_depth or self.is_internal):
            return False
        if self.event_count >= self.flush_threshold or self.depth >= self.depth_limit:
            return False
        self._push_entry(key, entry, self._append_event(entry & MAX_DELTA, native.read_ticks()))
        return True

    def _try_close(self, key: int) -> bool:
        top = self.depth
        if self.token != native.get_thread_token() or self.keys[top] != key:
            return False
        entry = self.entries[top]
        if not entry & FAST_PATH_FLAG or self.event_count >= self.flush_threshold:
            return False
        if not entry & NO_STATISTICS_FLAG:
            return self._try_close_counted(top)
        self._append_event(EXIT, native.read_ticks())
        self.depth = top - 1
        return True

    def _try_close_counted(self, top: int) -> bool:
        site = self.get_site(top)
        if site.call_count + 1 >= WINDOW_CALLS:
            return False
        self._append_event(EXIT, native.read_ticks())
        self.depth = top - 1
        self._update_statistics(site, top, self.start_ticks[top])
        return True

    def _update_statistics(self, site: TracedSite, top: int, start: int) -> int:
        """Adds the zone just closed at `top` to the muting statistics, and returns its ticks."""
        elapsed_ticks = self.last_tick - start
        site.total_ticks += elapsed_ticks
        site.child_ticks += self.child_ticks[top]
        self.child_ticks[top] = 0
        self.child_ticks[top - 1] += elapsed_ticks
        site.call_count += 1
        return elapsed_ticks

    def push_zone(self, key: int, entry: int) -> None:
        """Opens a zone. If `entry` has no operation, the zone is on the stack but not recorded."""
        if self.event_count >= self.flush_threshold:
            self.flush_segment()
        if self.depth >= self.depth_limit:
            self._set_stack_columns([column * 2 for column in self._stack_columns[:4]])
        now_tick = native.read_ticks()
        self._push_entry(
            key,
            entry,
            self._append_event(entry & MAX_DELTA, now_tick) if entry & RECORDED_MASK else now_tick,
        )

    def enter_zone(self, site: TracedSite, key: int, is_resumed: bool = False) -> None:
        """Opens a zone of `site`, which is recorded if the level and muting allow."""
        self.push_zone(
            key,
            site.stack_entry ^ (ENTER | RESUME)
            if is_resumed and site.is_recorded
            else site.stack_entry,
        )

    def pop_zone(self) -> None:
        if not self.entries[self.depth] & RECORDED_MASK:
            self.depth -= 1
            return
        if self.event_count >= self.flush_threshold:
            self.flush_segment()
        self._append_event(EXIT, native.read_ticks())
        self.depth -= 1

    def finish_zone(self) -> int:
        """Closes the innermost zone, applies the muting rule, and returns the elapsed ticks."""
        top = self.depth
        site, key = self.get_site(top), self.keys[top]
        start, is_recorded = self.start_ticks[top], self.entries[top] & RECORDED_MASK
        self.pop_zone()
        if not is_recorded:
            self.child_ticks[top] = 0
            return native.read_ticks() - start  # type: ignore[no-any-return]
        elapsed_ticks = self._update_statistics(site, top, start)
        if site.call_count >= WINDOW_CALLS and site.evaluate_window(self.last_tick):
            if not site.is_coroutine and site.hook is None:
                self._close_muted_recursion(key)
        return elapsed_ticks

    def get_site(self, index: int) -> TracedSite:
        """Returns the site of the open zone at `index`; for a library call, the function's site."""
        site_id: int = self.entries[index] & OPERAND_MASK
        site = SITES[site_id]
        return site if site.callee is None else site.callee

    def find_zone(self, key: int) -> int:
        """Returns the depth of the innermost open zone with `key`, or 0."""
        index = self.depth
        while index and self.keys[index] != key:
            index -= 1
        return index

    def get_start_tick(self, index: int) -> int:
        start: int = self.start_ticks[index]
        return start

    def suspend_zones(self, index: int) -> list[SuspendedZone]:
        """Closes the zones above `index`, and returns them, outermost first, to be resumed."""
        zones = []
        while self.depth > index:
            top = self.depth
            zones.append((self.get_site(top), self.keys[top], self.entries[top]))
            self.pop_zone()
        zones.reverse()
        return zones

    def resume_zones(self, zones: list[SuspendedZone]) -> None:
        for _, key, entry in zones:
            self.push_zone(key, entry & ~RECORDED_MASK | RESUME if entry & RECORDED_MASK else entry)

    def close_zone(self, index: int) -> None:
        """Closes the zone at `index`. The zones above it continue under its parent."""
        zones = self.suspend_zones(index)
        self.pop_zone()
        self.resume_zones(zones)

    def _close_muted_recursion(self, key: int) -> None:
        """Closes a muted recursion's outer calls, whose returns look like those of inner calls."""
        keys = self._stack_columns[0][: self.depth + 1]
        if key in keys:
            self.resume_zones(
                [zone for zone in self.suspend_zones(keys.index(key) - 1) if zone[1] != key]
            )

    def flush_segment(self) -> None:
        """Queues the buffered events for the writer. Only the buffer's thread may call this."""
        if self.generation & 1:
            # A finalizer or signal handler has interrupted a flush, and may write without limit.
            if self.event_count >= self.allocated_capacity:
                self._grow_event_columns(2 * self.allocated_capacity)
            return
        if self.event_count:
            self.generation += 1
            try:
                self._enqueue_segment()
            finally:
                self.generation += 1
        self.flush_threshold = self.capacity

    def _enqueue_segment(self) -> None:
        while True:
            count = self.event_count
            segment = self._copy_segment(count, self.last_tick)
            end = self.depth + 1
            stack = native.pack_int64(self.entries, 1, end) + native.pack_int64(
                self.start_ticks, 1, end
            )
            if count == self.event_count:
                break
        self.event_count = 0
        self.start_tick = self.last_tick
        self.stack = stack
        if self.text_bytes:
            self.texts = []
            self.text_bytes = 0
        if not state.try_enqueue(segment, segment.size):
            state.dropped_events += count
            state.write_metadata(
                deferred_imports.schema.DroppedEventsRecord(
                    self.id, segment.start, segment.end, count
                )
            )
        if self.frame_segments is not None:
            self.frame_bytes += segment.size
            if self.frame_bytes <= MAX_FRAME_BYTES:
                self.frame_segments.append(segment)
        if count >= self.capacity and self.capacity < MAX_EVENTS:
            self._grow_event_columns(2 * self.capacity)
            self.capacity *= 2

    def _copy_segment(self, count: int, end: int) -> Segment:
        # The buffer's thread may reallocate the columns while another thread copies them.
        columns = self._event_columns
        return Segment(
            self.id,
            self.start_tick,
            end,
            self.stack,
            native.pack_uint32(native.view_as_uint32(columns[0]), count),
            native.pack_uint32(native.view_as_uint32(columns[1]), count),
            tuple(self.texts),
            self.text_bytes,
        )

    def peek_segment(self) -> Segment | None:
        """Returns a copy of the buffered events to another thread. The next flush repeats them."""
        generation, count = self.generation, self.event_count
        segment = self._copy_segment(count, self.last_tick)
        is_consistent = generation == self.generation and not generation & 1
        return segment if count and is_consistent else None


def write_segment(
    thread_id: int, start_tick: int, ticks: list[int], codes: list[int], texts: list[str]
) -> int:
    """Queues balanced events that were timed elsewhere, such as on the GPU.

    A tick earlier than its predecessor is raised to that. Returns the tick of the last event.
    """
    buffer = ThreadEventBuffer(thread_id, 0)
    buffer.start_tick = buffer.last_tick = start_tick
    buffer.capacity = MAX_EVENTS  # so that flushing does not grow a buffer that is then discarded
    buffer._grow_event_columns(2 * len(codes))  # each event may need a SKIP
    for index in range(len(codes)):
        buffer._append_event(codes[index], ticks[index])
    buffer.texts, buffer.text_bytes = texts, 64 * len(texts)
    buffer.flush_segment()
    return buffer.last_tick


# The fast paths. They are in this file so that the C compiler can inline them. Each succeeds only
# for the thread that recorded last. Otherwise it changes nothing and returns False.

NULL_BUFFER = ThreadEventBuffer(0, 0)
_latest_buffer = NULL_BUFFER
_site_cache_storage = _create_int64_array(2 * CACHE_SLOTS)
_site_cache = native.view_as_int64(
    _site_cache_storage
)  # pairs of a code's address and its site's id


def get_latest_buffer() -> ThreadEventBuffer:
    return _latest_buffer


def set_latest_buffer(buffer: ThreadEventBuffer) -> None:
    global _latest_buffer
    if not FREE_THREADED:  # where replacing a compiled global is not thread-safe
        _latest_buffer = buffer


def cache_site(address: int, site_id: int) -> None:
    """Caches the site of the code object at `address`. A `site_id` of 0 removes the entry."""
    slot = (address >> 3) & 8190
    _site_cache[slot] = address
    _site_cache[slot + 1] = site_id


def clear_site_cache() -> None:
    for slot in range(CACHE_SLOTS):
        _site_cache[2 * slot + 1] = 0


def try_open_function(address: int) -> bool:
    slot = (address >> 3) & 8190
    entry = FAST_PATH_ENTRIES[_site_cache[slot + 1]]
    if _site_cache[slot] != address or not entry:
        return False
    return _latest_buffer._try_open(address, entry, True)


def try_open_zone(key: int, entry: int) -> bool:
    return _latest_buffer._try_open(key, entry, False)


def try_close_zone(key: int) -> bool:
    return _latest_buffer._try_close(key)
