"""The names of the graphics counters, and the limits that recording and analysis share."""

DRAW_COUNTERS = ("draws_indexed", "draws_plain", "draws_indirect")
# Recorded only with `--gpu`.
DETAIL_COUNTERS = (
    "primitives",
    "texture_changes",
    "program_changes",
    "target_changes",
    "bytes_uploaded",
    "objects_made",
    "objects_released",
)
# In the order of the reasons in `graphics.opengl.state_tracker`.
BATCH_END_COUNTERS = {
    reason: f"batches_ended_by_{reason}"
    for reason in ("nothing", "state", "texture", "program", "target")
}
# All but `draw_calls`. Lists of the program's counters omit these, which would crowd them.
GRAPHICS_COUNTERS = frozenset(
    (
        *DRAW_COUNTERS,
        *DETAIL_COUNTERS,
        *BATCH_END_COUNTERS.values(),
        "redundant_calls",
        "gpu_ms",
        "gpu_ms_frame",
    )
) | {"audio_channels"}

# `bottleneck` needs this many rounds.
MIN_EXPERIMENT_ROUNDS = 6
# With no frame limiter, at least this fraction of the control's delay lengthens the frame.
MIN_VISIBLE_DELAY_FRACTION = 0.5

# The longest time that a buffer copy takes for each call and each byte, unless it waits.
_COPY_CALL_NS, _COPY_BYTE_NS = 10_000, 1


def estimate_gpu_wait_ns(driver_ns: float, call_count: float, size_bytes: float) -> float:
    """Return the part of the buffer calls' `driver_ns` that copying cannot explain."""
    return driver_ns - call_count * _COPY_CALL_NS - size_bytes * _COPY_BYTE_NS
