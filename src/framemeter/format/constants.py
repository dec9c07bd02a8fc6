"""The binary layout and the limits of a capture. See docs/capture-format.md."""

MAGIC = b"\x89FMETER\n"
VERSION = 1

# The magic and the version.
PREAMBLE_FORMAT = "<8sI"
# Kind, thread, start, end, count and body size; a CRC-32 of these follows, then a zstd frame.
HEADER_FORMAT = "<BIqqII"
CHECKSUM_FORMAT = "<I"


# An event's code is an operation in the top four bits, and a site or a number below them.
OPERAND_BITS = 28
OPERAND_MASK = (1 << OPERAND_BITS) - 1
EXIT = 0 << OPERAND_BITS
ENTER = 1 << OPERAND_BITS
RESUME = 2 << OPERAND_BITS
SKIP = 3 << OPERAND_BITS
DETAIL = 4 << OPERAND_BITS
INFO = 5 << OPERAND_BITS
ACCUMULATE = 6 << OPERAND_BITS
ACCUMULATED = 7 << OPERAND_BITS

# A series' first row in a record stores ~number and its start tick. Later rows store the number
# of missing frames and the ticks since the previous row's end, which are both nearly always 0.
FRAME_COLUMNS = (
    "series",
    "thread",
    "number",
    "start",
    "duration",
    "wait",
    "present",
    "overhead",
    "cpu_us",
    "budget_ns",
)

# The value of a counter in a frame before its first use. NaN means unknown.
UNUSED_COUNTER = float("-inf")

MAIN_SERIES = "frames"
DEFAULT_BUDGET_NS = 16_666_667

MAX_SITES = 65_535
MAX_COUNTERS = 256
MAX_SERIES = 64
MAX_RECORD_BYTES = 64 << 20
MIN_BUDGET_MS = 0.001
MAX_BUDGET_MS = 3_600_000
# The size that a sample or a stall is assumed to have while it waits for the writer.
TIMED_RECORD_BYTES = 1000
