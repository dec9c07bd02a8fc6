"""The messages that `framemeter attach` and the target process exchange over a loopback socket.

Each message is one line:

    target: TOKEN
    target: ready PROGRAM_NAME_AS_JSON
    client: ATTACH_REQUEST_AS_JSON
    target: recording

The target may send `refused REASON` in place of `ready` or `recording`. The client shuts down its
side to end the recording, which the system also does if the client dies. The target closes its
side once the capture is complete.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class AttachRequest:
    path: str  # absolute
    seconds: float | None  # None records until the client ends the recording
    # The remaining fields are those of `Settings`.
    budget_ms: float | None
    frame_function: str | None
    overlay: bool
