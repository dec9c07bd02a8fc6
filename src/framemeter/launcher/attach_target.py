"""The target process's side of `framemeter attach`. `attach_protocol` describes the messages."""

import _socket
import ctypes
import json
import math
import os
import sys
from collections.abc import Callable

from framemeter.files import locking
from framemeter.format.schema.kinds import EndReason
from framemeter.instrumentation import errors
from framemeter.instrumentation.cpython_compat import c_api
from framemeter.instrumentation.unpatched import thread as _thread
from framemeter.instrumentation.unpatched import time
from framemeter.launcher.attach_protocol import AttachRequest
from framemeter.recorder.recording import Recording
from framemeter.recorder.settings import Settings, get_main_program
from framemeter.recorder.sinks.writer import Sink, WriteBatch
from framemeter.recorder.tracing import frame_hooks
from framemeter.session import RecordingOwner, session

# How long detaching waits for a frame boundary, where no engine call is in progress.
BOUNDARY_TIMEOUT_SECONDS = 0.7

# Schedules `function(argument)` on the main thread, between two bytecodes.
_add_pending_call = c_api.load_function(
    "Py_AddPendingCall", ctypes.c_int, ctypes.c_void_p, ctypes.py_object
)
_is_true = c_api.load_function("PyObject_IsTrue", ctypes.c_int, ctypes.py_object)
# Keeps the arguments alive, because a pending call only borrows its reference.
_pending_calls: set[_PendingCall] = set()


def serve_client(connection: _socket.socket) -> None:
    """Reads the client's request, and starts the recording or sends the reason for refusing."""
    if session.active:
        _send_refusal(connection, "it is already being recorded")
        return
    program, root = get_main_program()
    if spec := getattr(sys.modules.get("__main__"), "__spec__", None):
        program = spec.name.removesuffix(".__main__")
    connection.sendall(f"ready {json.dumps(program)}\n".encode())
    line = b""
    while not line.endswith(b"\n"):
        if not (received := connection.recv(4096)):
            connection.close()
            return
        line += received
    request = AttachRequest(**json.loads(line))
    settings = Settings(
        program,
        root,
        auto=True,
        budget_ms=request.budget_ms,
        frame_function=request.frame_function,
        overlay=request.overlay,
    )
    try:
        file = locking.open_shared(request.path)
    except OSError as error:
        _send_refusal(connection, f"it cannot write {error.filename!a}: {error.strerror}")
        return
    recording = session.start_recording(file, settings, RecordingOwner.COMMAND)
    monitor = _DetachMonitor(recording, connection, request.seconds or math.inf)
    recording.writer.sinks.append(monitor)
    recording.patcher.add_cleanup(monitor.close_in_forked_child)
    frame_hooks.after_frame.add(monitor.detach_if_due)
    try:
        connection.sendall(b"recording\n")
    except OSError:
        pass  # the monitor will detect that the client has disconnected


def _send_refusal(connection: _socket.socket, reason: str) -> None:
    connection.sendall(f"refused {reason}\n".encode())
    connection.close()


class _PendingCall:
    """Runs `function` on the main thread, which calls PyObject_IsTrue on this object."""

    def __init__(self, function: Callable[[], None]) -> None:
        self._function = function

    def schedule_call(self) -> None:
        _pending_calls.add(self)
        _add_pending_call(ctypes.cast(_is_true, ctypes.c_void_p), self)

    def __bool__(self) -> bool:
        errors.call_guarded(self._function)
        _pending_calls.discard(self)
        return False


class _DetachMonitor(Sink):
    """Ends the recording after `seconds`, or when the client disconnects.

    It is a sink, so that the writer thread polls it and it needs no thread of its own.
    """

    def __init__(self, recording: Recording, connection: _socket.socket, seconds: float) -> None:
        connection.setblocking(False)
        self._recording = recording
        self._connection = connection
        self._deadline = time.monotonic() + seconds
        self._pid = os.getpid()
        self._detach_lock = _thread.allocate_lock()

    def detach_if_due(self) -> None:
        """Runs at each frame boundary."""
        if time.monotonic() >= self._deadline and self._detach_lock.acquire(blocking=False):
            try:
                self._recording.pause_and_flush()
                if session.transfer_to_program(EndReason.DETACHED):
                    self._recording.resume_threads()
                else:
                    self._stop_recording()
            finally:
                self._connection.close()

    def consume_batch(self, batch: WriteBatch) -> None:
        if self._detach_lock.locked():
            return
        if not batch.is_final:
            if self._is_client_disconnected():
                self._deadline = min(self._deadline, time.monotonic())
            if time.monotonic() >= self._deadline + BOUNDARY_TIMEOUT_SECONDS:
                self._detach_on_writer_thread()
        elif self._detach_lock.acquire(blocking=False):
            # The program is exiting. The system closes the socket, after the capture's last bytes.
            self._connection.detach()

    def _detach_on_writer_thread(self) -> None:
        """Completes the capture, and leaves restoring the engine's objects to the main thread."""
        if not self._detach_lock.acquire(blocking=False):
            return
        try:
            if not session.transfer_to_program(EndReason.DETACHED):
                self._recording.finish(EndReason.DETACHED)
                _PendingCall(self._stop_recording).schedule_call()
        finally:
            self._connection.close()

    def _stop_recording(self) -> None:
        if session.active is self._recording:
            session.stop_recording(EndReason.DETACHED)

    def close_in_forked_child(self) -> None:
        """Closes a forked child's copy of the socket, which would keep the client waiting."""
        if os.getpid() != self._pid:
            self._connection.close()

    def _is_client_disconnected(self) -> bool:
        try:
            return not self._connection.recv(1, _socket.MSG_PEEK)
        except BlockingIOError:
            return False
        except OSError:
            return True
