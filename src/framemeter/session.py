"""Starts and stops the process's one recording, and handles fork, exec and exit."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from io import FileIO

from framemeter import components
from framemeter.format.schema.kinds import EndReason, Level
from framemeter.instrumentation import callees, errors
from framemeter.instrumentation.unpatched import time
from framemeter.recorder.recording import Recording
from framemeter.recorder.settings import Settings, create_settings, get_main_program
from framemeter.recorder.sinks import capture_paths
from framemeter.recorder.sinks.capture_file import CaptureFile
from framemeter.recorder.tracing import call_hooks, frame_hooks
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite

type Subscriber = Callable[[Recording], None]


class RecordingOwner(Enum):
    """Who started a recording, which determines what may end it."""

    PROGRAM = auto()  # `fm.start`
    # `framemeter run` or `attach`. `fm.start` and `fm.stop` only add and finish a capture.
    COMMAND = auto()
    # The remaining owners write no file, and `fm.start` replaces their recording.
    OVERLAY_OR_METER = auto()  # ends when neither is in use
    SUBSCRIBERS = auto()  # runs only while there are subscribers and no other recording


class Session:
    """`active` is the running recording. It and `owner` are None if there is none."""

    def __init__(self) -> None:
        self.active: Recording | None = None
        self.owner: RecordingOwner | None = None
        # The capture that the program started within a command's recording. It may be the
        # command's own file.
        self._program_output: CaptureFile | None = None
        self._subscribers: list[Subscriber] = []

    def start_recording(
        self, file: FileIO | None, settings: Settings, owner: RecordingOwner
    ) -> Recording:
        recording = Recording(file, settings)
        self.active, self.owner = recording, owner
        components.connect(recording)
        call_hooks.register_call_hook(os._exit, _OsExitHook())
        for function in (os.execv, os.execve):
            call_hooks.register_call_hook(function, _ExecHook())
        if settings.children and recording.output:
            from framemeter.launch_config import export_to_children

            export_to_children(recording.output.path, settings, recording.patcher)
        for subscriber in self._subscribers:
            subscriber(recording)
        recording.start()
        return recording

    def stop_recording(self, reason: EndReason) -> None:
        if recording := self._release_recording():
            recording.stop(reason)

    def _release_recording(self) -> Recording | None:
        recording = self.active
        self.active = self.owner = self._program_output = None
        return recording

    def start_as_child(self, parent_path: str, settings: Settings) -> None:
        """Record this child process to a file next to its parent's capture."""
        try:
            stem = parent_path.removesuffix(capture_paths.SUFFIX)
            file = capture_paths.create_numbered(f"{stem}-{os.getpid()}")
            self.start_recording(file, settings, RecordingOwner.COMMAND)
        except OSError as error:
            errors.warn_once(f"cannot record child process {os.getpid()}: {error}")

    def start_for_program(
        self, path: str | os.PathLike[str] | None, save: bool, settings: Settings
    ) -> str | None:
        """Implement `fm.start`. Return the capture's path, or None if there is no file."""
        if self.owner in (RecordingOwner.OVERLAY_OR_METER, RecordingOwner.SUBSCRIBERS):
            self.stop_recording(EndReason.STOPPED)
        if self.owner is RecordingOwner.PROGRAM or self._program_output:
            raise RuntimeError("a recording is already running: call framemeter.stop() first")
        recording, name = self.active, None if path is None else os.fsdecode(path)
        if save and name and recording and recording.output and recording.output.is_at_path(name):
            self._program_output = recording.output
            return os.path.abspath(name)
        file = _create_program_file(name, settings) if save else None
        if not recording:
            self.start_recording(file, settings, RecordingOwner.PROGRAM)
        elif file:
            with _flush_and_pause(recording):
                self._program_output = recording.add_output(file, settings.flight_mb)
        return os.path.abspath(file.name) if file else None

    def stop_for_program(self) -> None:
        """Implement `fm.stop`."""
        recording = self.active
        if not recording or self.owner is not RecordingOwner.COMMAND:
            self.stop_recording(EndReason.STOPPED)
            self._start_for_subscribers()
            return
        recording.stop_metering()
        output, self._program_output = self._program_output, None
        if output:
            with _flush_and_pause(recording):
                if output is recording.output:
                    output.write_end_mark(EndReason.STOPPED)
                else:
                    recording.finish_output(output, EndReason.STOPPED)

    def transfer_to_program(self, reason: EndReason) -> bool:
        """Finish the command's capture and make the program the owner, if it called `fm.start`.

        Return whether it did. Call this on the writer's thread, or while that thread is paused.
        """
        recording = self.active
        if not (recording and recording.output and self._program_output):
            return False
        if self._program_output is not recording.output:
            recording.finish_output(recording.output, reason)
        recording.output, self._program_output = self._program_output, None
        self.owner = RecordingOwner.PROGRAM
        return True

    def get_or_start_recording(self) -> Recording:
        """Return a recording for the overlay or a meter, and start one if necessary."""
        if self.active and self.owner is not RecordingOwner.SUBSCRIBERS:
            return self.active
        self.stop_recording(EndReason.STOPPED)
        settings = create_settings(*get_main_program(), auto=True)
        recording = self.start_recording(None, settings, RecordingOwner.OVERLAY_OR_METER)
        frame_hooks.after_frame.add(self.stop_if_unused)
        return recording

    def stop_if_unused(self) -> None:
        """End a recording that was started for the overlay or a meter, if neither is in use."""
        recording = self.active
        if recording and self.owner is RecordingOwner.OVERLAY_OR_METER:
            is_metering = recording.meter and recording.meter.is_busy
            if not (is_metering or components.is_overlay_requested(recording)):
                components.erase_overlay(recording)
                self.stop_for_program()

    def add_subscriber(self, subscriber: Subscriber, *, start: bool = True) -> None:
        """Call `subscriber` with the running recording and each later one. Repeats are ignored.

        With `start`, start a recording at level stats if none is running.
        """
        if subscriber in self._subscribers:
            return
        self._subscribers.append(subscriber)
        if self.active:
            subscriber(self.active)
        elif start:
            self._start_for_subscribers()

    def remove_subscriber(self, subscriber: Subscriber) -> None:
        if subscriber in self._subscribers:
            self._subscribers.remove(subscriber)
        if not self._subscribers and self.owner is RecordingOwner.SUBSCRIBERS:
            self.stop_recording(EndReason.STOPPED)

    def _start_for_subscribers(self) -> None:
        if self._subscribers and not self.active:
            settings = Settings(*get_main_program(), level=Level.STATS)
            self.start_recording(None, settings, RecordingOwner.SUBSCRIBERS)

    def pause_before_fork(self) -> None:
        # Python warns when a process with threads forks, and a child would inherit their locks.
        if self.active:
            self.active.pause_threads()
            time.sleep(0.001)  # the kernel counts a thread for a moment after it is joined

    def resume_after_fork(self) -> None:
        if self.active:
            self.active.resume_threads()

    def restart_after_fork(self) -> None:
        if recording := self._release_recording():
            recording.abandon()
            if recording.settings.children and recording.output:
                self.start_as_child(recording.output.path, recording.settings)


@contextmanager
def _flush_and_pause(recording: Recording) -> Iterator[None]:
    recording.pause_and_flush()
    try:
        yield
    finally:
        recording.resume_threads()


def _create_program_file(path: str | None, settings: Settings) -> FileIO | None:
    try:
        if path is None:
            return capture_paths.create_numbered(settings.program.removesuffix(".py"))
        file = capture_paths.claim_path(path).file
    except OSError as error:
        # A shipped game may be installed in a read-only directory.
        errors.warn_once(f"cannot write {error.filename}: {error.strerror}. No capture is saved.")
        return None
    capture_paths.prune_previous_captures(path)
    return file


class _OsExitHook(call_hooks.CallHook):
    """Stops the recording before `os._exit`, which runs no exit handlers."""

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        # `os._exit` is the normal way for a forked child to end.
        is_forked_child = os.getpid() != _importing_pid
        session.stop_recording(EndReason.EXIT if is_forked_child else EndReason.OS_EXIT)


class _ExecHook(call_hooks.CallHook):
    """Completes the captures before the process is replaced, and resumes them if that fails."""

    def __init__(self) -> None:
        self._paused: Recording | None = None

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        recording, path = session.active, callees.get_path_text(first_argument)
        # `os.execvp` tries each directory on PATH in turn.
        if recording and (path is None or sys.platform == "win32" or os.access(path, os.X_OK)):
            recording.stop_metering()
            self._paused = recording
            recording.pause_and_flush()
            for output in recording.list_outputs():
                output.write_end_mark(EndReason.EXEC)
        buffer.enter_zone(site, key)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        recording, self._paused = self._paused, None
        if recording:
            for output in recording.list_outputs():
                output.revoke_end_mark()
            recording.resume_threads()


session = Session()
_importing_pid = os.getpid()
atexit.register(session.stop_recording, EndReason.EXIT)
if sys.platform != "win32":
    os.register_at_fork(
        before=session.pause_before_fork,
        after_in_parent=session.resume_after_fork,
        after_in_child=session.restart_after_fork,
    )
