"""The metering modes: a sink that selects the time range to write to the meter logs."""

import os
from collections import deque
from enum import StrEnum
from typing import cast

from framemeter.format.schema.kinds import Level
from framemeter.instrumentation import errors
from framemeter.instrumentation.unpatched import thread as _thread
from framemeter.instrumentation.unpatched import time
from framemeter.recorder import worker
from framemeter.recorder.recording import Recording
from framemeter.recorder.sinks.meter_backlog import MeterBacklog
from framemeter.recorder.sinks.meter_files import FILE_NAMES, MeterFiles
from framemeter.recorder.sinks.writer import Sink, WriteBatch
from framemeter.recorder.tracing import frame_hooks, frames, gc_guard, pacing, threads
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.state import read_ticks, state

# The writer returns to the capture after this long.
TIME_SLICE_SECONDS = 0.1
# Long enough for a thread that waits for the GIL to wake and acquire it.
PAUSE_SECONDS = 0.00005
MAX_GIL_HOLD_SECONDS = 0.0025
# The writer is woken early at this backlog, so that "off" has little left to wait for.
WAKE_BYTES = 4096
NO_FRAME_MESSAGE = "no whole frame ran while the meter was on"


class MeterMode(StrEnum):
    OFF = "off"
    ON = "on"
    FRAME = "frame"
    LONGEST = "longest"


def set_mode(
    recording: Recording, mode: str, output_directory: str = ".", *, wait: bool = True
) -> None:
    """With `wait`, return only when the files of the previous mode are complete."""
    if mode != MeterMode.OFF and not recording.meter:
        recording.meter = Meter(recording)
    if recording.meter:
        cast("Meter", recording.meter).set_mode(MeterMode(mode), output_directory, wait)


def get_mode(recording: Recording) -> MeterMode:
    request = cast("Meter", recording.meter).active_request if recording.meter else None
    return request.mode if request else MeterMode.OFF


class _MeterRequest:
    """One use of a mode. The program's threads set only `end_tick`; the writer sets the rest."""

    def __init__(self, mode: MeterMode, output_directory: str) -> None:
        self.mode, self.output_directory = mode, output_directory
        self.end_tick: int | None = None
        self.longest_ticks = -1
        self._backlog = MeterBacklog()
        self._is_selecting = mode != MeterMode.ON
        self._has_seen_end = False
        self._thread_id = (frames.main_series.buffer or threads.get_current_buffer()).id
        self.start_tick = read_ticks()
        self.files: MeterFiles | None = None
        if mode == MeterMode.ON:
            self.files = MeterFiles(
                output_directory, self._thread_id, self.start_tick, self._backlog
            )

    @property
    def is_finished(self) -> bool:
        return not self._is_selecting and self.files is not None and self.files.is_finished

    def add_batch(self, batch: WriteBatch) -> None:
        if self.files:
            self.files.add_batch(batch)
        if self._is_selecting:
            self._select_frame(batch)
        if self.files and self.files.end_tick is None and self.end_tick is not None:
            self.files.set_end(self.end_tick)
        if self.files and batch.is_final:
            self.files.add_batch(WriteBatch())

    def _select_frame(self, batch: WriteBatch) -> None:
        self._backlog.add_batch(batch)
        series_id = next((series.id for series in frames.table if series.count), 0)
        new_frames = [frame for frame in batch.frames if frame.series == series_id]
        candidates = [
            frame
            for frame in new_frames
            if frame.start >= self.start_tick and frame.end <= (self.end_tick or frame.end)
        ]
        if candidates and self.mode == MeterMode.FRAME:
            self._start_frame_files(candidates[0])
            self.end_tick, self._is_selecting = candidates[0].end, False
        elif candidates:
            longest = max(candidates, key=_get_duration)
            if _get_duration(longest) > self.longest_ticks:
                self._start_frame_files(longest)
        if new_frames:
            self._backlog.discard_before(new_frames[-1].end)
        # The batch in which `end_tick` is first seen may have been drained just before that tick.
        if self._has_seen_end or batch.is_final:
            self._is_selecting = False
            if not self.files:
                self.files = MeterFiles(
                    self.output_directory,
                    self._thread_id,
                    self.start_tick,
                    MeterBacklog(),
                    NO_FRAME_MESSAGE,
                )
                self.files.set_end(self.start_tick)
        self._has_seen_end = self.end_tick is not None

    def _start_frame_files(self, frame: FinishedFrame) -> None:
        if self.files:
            self.files.close()
        self.longest_ticks = _get_duration(frame)
        backlog = self._backlog.copy()
        self.files = MeterFiles(self.output_directory, frame.thread, frame.start, backlog)
        self.files.set_end(frame.end)


def _format_error(error: OSError) -> str:
    name = os.path.basename(error.filename or "")
    return f"{name}: {error.strerror}" if name in FILE_NAMES else str(error.strerror)


def _get_duration(frame: FinishedFrame) -> int:
    return frame.end - frame.start


class Meter(Sink):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        # All but the last have ended. Only the first is written, since they may share a directory.
        self._requests: deque[_MeterRequest] = deque()
        self._latest_request: _MeterRequest | None = None
        self._has_raised_level = False
        self._is_draining = False
        self._is_stopped = False
        self._mode_lock = _thread.RLock()
        self._drain_lock = _thread.RLock()
        recording.writer.sinks.append(self)
        frame_hooks.after_frame.add(self._on_frame)

    @property
    def is_busy(self) -> bool:
        """Whether a mode is on, or the logs of one that has ended are still being written."""
        return bool(self._requests)

    @property
    def active_request(self) -> _MeterRequest | None:
        request = self._latest_request
        return request if request and request.end_tick is None else None

    def stop(self) -> None:
        self.set_mode(MeterMode.OFF, "", wait=True)

    def set_mode(self, mode: MeterMode, output_directory: str, wait: bool) -> None:
        end_tick = read_ticks()
        with pacing.OverheadZone("framemeter.meter"):
            output_directory = os.path.abspath(output_directory) if mode != MeterMode.OFF else ""
            with self._mode_lock:
                if request := self.active_request:
                    if (request.mode, request.output_directory) == (mode, output_directory):
                        return
                    request.end_tick = end_tick
            if wait and self._requests:
                self._drain_requests()
            elif self._requests:
                state.wake_writer()
        if mode == MeterMode.OFF:
            self._restore_level()
        else:
            self._start_request(mode, output_directory)

    def _start_request(self, mode: MeterMode, output_directory: str) -> None:
        with self._mode_lock:
            if self._recording.level == Level.STATS:
                self._has_raised_level = True
                self._recording.set_level(Level.FULL)
            if self._recording.level != Level.FULL:
                errors.warn_once("nothing is metered, since the recording is off")
            elif not self.active_request:
                threads.get_current_buffer().flush_segment()
                self._latest_request = _MeterRequest(mode, output_directory)
                self._requests.append(self._latest_request)

    def _restore_level(self) -> None:
        with self._mode_lock:
            if self._has_raised_level and not self.active_request:
                self._has_raised_level = False
                if self._recording.level == Level.FULL:
                    self._recording.set_level(Level.STATS)

    def _drain_requests(self) -> None:
        """Write the files of every request that has ended, on the calling thread."""
        with self._drain_lock:
            if self._is_draining:
                return  # reentered by a signal handler
            self._is_draining = True
            try:
                self._recording.pause_threads()
                while self._requests and self._requests[0].end_tick is not None:
                    self._recording.writer.flush()
            except Exception as error:
                errors.handle_error(error)
            finally:
                self._is_draining = False
                if not self._is_stopped:
                    self._recording.resume_threads()

    def _on_frame(self) -> None:
        request = self.active_request
        if request is None:
            return
        frame = frames.main_series.recent[-1]
        if request.mode == MeterMode.ON:
            is_due = state.queued_bytes - state.dequeued_bytes > WAKE_BYTES
        else:
            is_longest = _get_duration(frame) > request.longest_ticks
            is_due = frame.start >= request.start_tick and is_longest
        if is_due and request.mode == MeterMode.FRAME:
            request.end_tick = frame.end
            self._restore_level()
        if is_due:
            state.wake_writer()

    def consume_batch(self, batch: WriteBatch) -> None:
        self._is_stopped = batch.is_final
        if not self._requests:
            return
        requests = list(self._requests)
        for request in requests:
            if batch.is_final and request.end_tick is None:
                request.end_tick = batch.tick
            request.add_batch(batch)
        for request in requests:
            if not self._write_request(request):
                break
            self._requests.popleft()
        self._restore_level()

    def _run_time_slice(self, files: MeterFiles) -> None:
        start_time = next_pause_time = time.perf_counter()
        while files.run_step():
            gc_guard.reset_local_count()
            pause_time = time.perf_counter()
            if self._is_draining or self._is_stopped or pause_time < next_pause_time:
                continue
            if pause_time > start_time + TIME_SLICE_SECONDS:
                state.wake_writer()
                return
            worker.sleep_unguarded(PAUSE_SECONDS)
            # A game that never idles rarely releases the GIL, so each hold must do more work.
            resume_time = time.perf_counter()
            hold_seconds = min((resume_time - pause_time) / 2, MAX_GIL_HOLD_SECONDS)
            next_pause_time = resume_time + hold_seconds

    def _write_request(self, request: _MeterRequest) -> bool:
        """Return whether `request` has finished or failed."""
        files = request.files
        try:
            if files:
                self._run_time_slice(files)
        except Exception as error:
            assert files
            files.close()
            request.end_tick = request.end_tick or read_ticks()
            if isinstance(error, OSError):
                directory = request.output_directory
                errors.warn_once(f"cannot write meter logs in {directory}: {_format_error(error)}")
            else:
                errors.handle_error(error)
            return True
        if request.is_finished:
            return True
        is_file_pending = files and files.end_tick is not None and not files.is_finished
        if request.end_tick is not None or is_file_pending:
            state.wake_writer()  # the next batch completes the files
        return False
