"""Rules for reading back from the GPU in every frame, and for writing to a buffer in use."""

from collections.abc import Iterator

from framemeter.findings.finding import Finding, Rule, RuleContext
from framemeter.findings.graphics_evidence import GraphicsEvidence, LineSamples, get_line_ms
from framemeter.format.graphics_counters import estimate_gpu_wait_ns
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GraphicsCallKind, LineSample

_MIN_STALL_MS = 0.2
_READ_FIX = "Read only when the result is needed, or keep it on the GPU"
_PIXEL_BUFFER_PHRASE = (
    "as a texture. If every frame's pixels are needed, avoid the wait by reading into one of two "
    "`GL_PIXEL_PACK_BUFFER`s in turn, and taking the frame before from the other"
)

type _Line = LineSamples[LineSample]


def _estimate_buffer_wait_ms(line: _Line) -> float:
    wait_ns = estimate_gpu_wait_ns(
        line.get_median(lambda sample: sample.driver_ns),
        line.get_median(lambda sample: sample.call_count),
        line.get_median(lambda sample: sample.size),
    )
    return max(wait_ns, 0) / 1e6


def _estimate_saving_ms(line: _Line, wait_ms: float) -> float:
    """The GPU's work remains, so a wait is saved only as far as the CPU's work can overlap it."""
    return max(min(wait_ms, line.get_median_ms(lambda sample: sample.work_ns) - wait_ms), 0.0)


def _find_readbacks(context: RuleContext) -> Iterator[Finding]:
    evidence = GraphicsEvidence(context)
    read_prefixes = [prefix for row in evidence.thin_wrappers for prefix in row.reads]

    def create_finding(
        line: _Line, subject: str, total_ms: float, wait_ms: float, fix: str
    ) -> Finding:
        copy_ms = max(total_ms - wait_ms, 0)
        # A software renderer draws on the same cores, so its wait would only move to the present.
        saving_ms = 0 if evidence.is_software else _estimate_saving_ms(line, wait_ms)
        return line.create_finding(
            FindingId.GPU_READBACK,
            copy_ms + saving_ms,
            f"{subject} read back from the GPU in every frame.",
            f"That waits {wait_ms:.2f} ms for the drawing to finish, and copies for "
            f"{copy_ms:.2f} ms.",
            fix,
        )

    for line in evidence.list_lines(GraphicsCallKind.READ_PIXELS):
        if total_ms := get_line_ms(line):
            wait_ms = line.get_median_ms(lambda sample: sample.finish_ns)
            if not line.calls_only(read_prefixes):
                # The callee does other work too, so only the driver's time belongs to the read.
                total_ms = wait_ms + line.get_median_ms(lambda sample: sample.driver_ns)
            phrase = evidence.get_fix_phrase(FindingId.GPU_READBACK, line, _PIXEL_BUFFER_PHRASE)
            yield create_finding(line, "Pixels are", total_ms, wait_ms, f"{_READ_FIX}, {phrase}.")
    for line in evidence.list_lines(GraphicsCallKind.READ_BUFFER):
        if (total_ms := get_line_ms(line)) and line.calls_only(read_prefixes):
            fix = (
                f"{_READ_FIX}. Or use two buffers in turn, and read the one from the frame before."
            )
            yield create_finding(line, "A buffer is", total_ms, _estimate_buffer_wait_ms(line), fix)
    for line in evidence.list_lines(GraphicsCallKind.READ_WEBGPU):
        if (total_ms := get_line_ms(line)) and line.calls_only(()):
            wait_ms = line.get_median_ms(lambda sample: sample.finish_ns)
            fix = f"{_READ_FIX}. Or copy it to a `MAP_READ` buffer, and map that a frame later."
            yield create_finding(line, "Data is", total_ms, wait_ms, fix)


def _find_buffer_stalls(context: RuleContext) -> Iterator[Finding]:
    evidence = GraphicsEvidence(context)
    if evidence.deferred_drawing:
        return
    # User code cannot change how an engine writes the engine's own buffers.
    write_prefixes = [prefix for row in evidence.thin_wrappers for prefix in row.buffer_writes]
    for line in evidence.list_lines(GraphicsCallKind.WRITE_BUFFER):
        wait_ms = _estimate_buffer_wait_ms(line)
        if wait_ms < _MIN_STALL_MS or not line.calls_only(write_prefixes):
            continue
        orphan = evidence.get_fix_phrase(
            FindingId.BUFFER_STALL, line, "`glBufferData` with no data"
        )
        text = f"Its writes wait {wait_ms:.2f} ms a frame."
        if evidence.is_software:
            text += " This renderer draws on the CPU, so how much of that is saved is unknown."
        yield line.create_finding(
            FindingId.BUFFER_STALL,
            None if evidence.is_software else _estimate_saving_ms(line, wait_ms),
            "This writes to a buffer that the GPU is still using.",
            text,
            f"If all of it is rewritten, call {orphan} first. Or write to a new part each time, "
            "as `framemeter.render.StreamBuffer` does.",
        )


RULES: dict[FindingId, Rule] = {
    FindingId.BUFFER_STALL: _find_buffer_stalls,
    FindingId.GPU_READBACK: _find_readbacks,
}
