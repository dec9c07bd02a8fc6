"""The state that the recorder's modules share: the level, the tick rate and the writer's queues."""

from collections import deque

from framemeter.format.constants import DEFAULT_BUDGET_NS
from framemeter.instrumentation import native
from framemeter.instrumentation.hook_list import HookList

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from framemeter.format.anonymizer import Anonymizer
    from framemeter.format.schema.codec import MetadataRecord

MAX_BACKLOG_BYTES = 24 << 20
URGENT_BACKLOG_BYTES = 1 << 20
MAX_QUEUED_METADATA_RECORDS = 100_000

# Each module with state of its own adds the function that resets it for a new recording.
reset_hooks: HookList[[]] = HookList()


class RecorderState:
    def __init__(self) -> None:
        self.is_counting = False  # the level is stats or full
        self.is_tracing = False  # the level is full
        self.auto = False
        self.all_calls = False
        self.in_idle_collection = False  # such a collection is recorded only as a wait
        self.ticks_per_ns = 1.0
        self.created_thread_count = 0
        self.anonymizer: Anonymizer  # each recording sets its own
        self.source_file_listener: Callable[[str], None] | None = None
        self.reset()

    def reset(self) -> None:
        """Prepares this object and every module of the recorder for a new recording."""
        self.boundary_count = 0
        self.flush_due_tick = 0
        self.budget_ns = DEFAULT_BUDGET_NS
        self.fixed_budget_ns = 0
        # Two totals instead of one balance, so that the program and the writer each update one.
        self.queued_bytes = 0
        self.dequeued_bytes = 0
        self.dropped_events = 0
        self.dropped_frames = 0
        self.queue: deque[object] = deque()
        self.metadata: deque[MetadataRecord] = deque(maxlen=MAX_QUEUED_METADATA_RECORDS)
        self.usage_error_counts: dict[str, int] = {}
        self.wake_writer: Callable[[], None] = lambda: None
        reset_hooks.call()

    def try_enqueue(self, item: object, size: int) -> bool:
        """Queues `item` for the writer. Returns False instead if the writer's backlog is full."""
        backlog = self.queued_bytes - self.dequeued_bytes
        if backlog > MAX_BACKLOG_BYTES:
            return False
        self.queued_bytes += size
        self.queue.append(item)
        if backlog + size > URGENT_BACKLOG_BYTES:
            self.wake_writer()
        return True

    def convert_to_ticks(self, ns: float) -> int:
        return int(ns * self.ticks_per_ns)

    def write_metadata(self, record: MetadataRecord) -> None:
        """Queues a record of `format.schema` for the writer, which encodes it."""
        self.metadata.append(record)

    def count_usage_error(self, description: str) -> None:
        """Counts a misuse or an exceeded limit, for the report to show."""
        self.usage_error_counts[description] = self.usage_error_counts.get(description, 0) + 1


def read_ticks() -> int:
    """Returns the recorder's clock. In an uncompiled module, `native` would read another clock."""
    return native.read_ticks()


def get_clock_name() -> str:
    return native.get_clock_name().decode()


def is_compiled() -> bool:
    return bool(native.COMPILED)


state = RecorderState()
