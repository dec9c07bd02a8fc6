"""The reasons why the figures of a capture may be partial."""

from dataclasses import dataclass
from enum import Enum, auto

from framemeter.format.schema.kinds import EndReason
from framemeter.reader.capture import Capture
from framemeter.reader.model import Frames


class WarningKind(Enum):
    OS_EXIT = auto()
    EXEC = auto()
    NO_END_MARK = auto()  # also true of a capture that is still being written
    DAMAGE = auto()
    DROPPED_EVENTS = auto()
    DROPPED_FRAMES = auto()
    FLIGHT_RECORDING = auto()
    EVICTED_FRAMES = auto()
    DISABLED_FEATURES = auto()
    USAGE_ERROR = auto()


@dataclass(frozen=True)
class CaptureWarning:
    kind: WarningKind
    message: str


def list_warnings(capture: Capture, frames: Frames) -> list[CaptureWarning]:
    """Call this last: damage to zones and findings is detected only when they are read."""
    info = capture.info
    messages = {}
    if info.end_reason == EndReason.OS_EXIT:
        messages[WarningKind.OS_EXIT] = "Partial capture: the program ended with os._exit."
    elif info.end_reason == EndReason.EXEC:
        messages[WarningKind.EXEC] = (
            "The capture ends where the program called os.exec. With --children, what runs "
            "next gets a capture of its own."
        )
    elif info.end_reason is None:
        messages[WarningKind.NO_END_MARK] = (
            f"Partial capture: it stops after {capture.duration_ns / 1e9:.1f} s with no end "
            "mark (a crash, a kill, a cut-off file, or still being written)."
        )
    if capture.damage:
        more = f", and {len(capture.damage) - 1} more" if len(capture.damage) > 1 else ""
        messages[WarningKind.DAMAGE] = f"Damaged capture: {min(capture.damage)}{more}."
    for kind, noun, count in (
        (WarningKind.DROPPED_EVENTS, "events", info.dropped_events),
        (WarningKind.DROPPED_FRAMES, "frames", info.dropped_frames),
    ):
        if count:
            messages[kind] = f"{count:,} {noun} were dropped: the writer could not keep up."
    if info.flight:
        messages[WarningKind.FLIGHT_RECORDING] = (
            "A flight recording: zones cover only hitches and a sample of frames."
        )
        if len(frames) and frames.number[0]:
            messages[WarningKind.EVICTED_FRAMES] = (
                f"The first {frames.number[0]:,} frames made way for the size cap."
            )
    if info.disabled_features:
        messages[WarningKind.DISABLED_FEATURES] = (
            f"This version of Python ({info.python}) is not recognized, so these features were "
            f"off: {'; '.join(info.disabled_features)}."
        )
    return [CaptureWarning(kind, message) for kind, message in messages.items()] + [
        CaptureWarning(WarningKind.USAGE_ERROR, f"{count:,} × {description}.")
        for description, count in info.usage_error_counts.items()
    ]
