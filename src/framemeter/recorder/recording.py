"""One recording: starts the recorder's parts, sets their level, and stops them."""

import sys
from collections.abc import Callable
from io import FileIO
from typing import Protocol

from framemeter.format.anonymizer import Anonymizer
from framemeter.format.constants import DEFAULT_BUDGET_NS
from framemeter.format.schema.core import FlightMode, LevelRecord
from framemeter.format.schema.kinds import EndReason, Level
from framemeter.instrumentation import errors, source_location
from framemeter.instrumentation.hook_list import HookList
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.description import describe_run
from framemeter.recorder.sampling.lookout import lookout
from framemeter.recorder.sampling.watchdog import Watchdog
from framemeter.recorder.settings import Settings
from framemeter.recorder.sinks.capture_file import CaptureFile
from framemeter.recorder.sinks.encoder import Encoder
from framemeter.recorder.sinks.writer import Writer
from framemeter.recorder.source_hashes import SourceHasher
from framemeter.recorder.tracing import deferred_imports, frames, sites, threads
from framemeter.recorder.tracing.clock import TickClock
from framemeter.recorder.tracing.monitor import TracingClient
from framemeter.recorder.tracing.state import read_ticks, state
from framemeter.recorder.worker import Worker


class MeterControl(Protocol):
    """The part of `metering.Meter` that can be used without importing that module."""

    @property
    def is_busy(self) -> bool: ...

    def stop(self) -> None: ...


class Recording:
    def __init__(self, file: FileIO | None, settings: Settings) -> None:
        self.settings = settings
        self.level = Level.OFF
        # Owns every patch and cleanup that lasts as long as the recording.
        self.patcher = Patcher()
        # Each hook writes the metadata that it has accumulated, before a capture is completed.
        self.summary_hooks: HookList[[]] = HookList()
        # Only a launcher may end the program, so only a launcher replaces this.
        self.end_program: Callable[[], None] = lambda: None
        self.meter: MeterControl | None = None
        self._is_running = True
        self._is_finished = False
        _reset_recorder(settings)
        self.clock = TickClock()
        state.write_metadata(describe_run(settings, self.clock.first_tick))
        self._monitor = TracingClient()
        self.output: CaptureFile | None = None
        self.writer = Writer(self.clock)
        self._writer_thread = Worker(self._run_writer_step)
        self._watchdog = Watchdog()
        self._watchdog_thread = Worker(self._watchdog.step, self._watchdog.wait)
        state.wake_writer = self._writer_thread.wake
        if file is not None:
            self.output = _create_output(file, self._stop_after_failure, settings.flight_mb)
            self.writer.sinks.append(self.output)
            _start_hashing_sources(settings.root)

    def start(self) -> None:
        """Start recording. Call hooks must already be registered."""
        self._change_level(self.settings.level)
        self.writer.flush()  # so that a program that crashes immediately leaves a readable file
        if self._is_running:
            self.resume_threads()
            self._monitor.register_callbacks()

    def set_level(self, level: Level) -> None:
        if self._is_running and level != self.level:
            self._change_level(level)

    def _change_level(self, level: Level) -> None:
        state.write_metadata(LevelRecord(read_ticks(), level))
        self._apply_level(level)
        sys.monitoring.restart_events()
        self._watchdog_thread.wake()

    def _apply_level(self, level: Level) -> None:
        self.level = level
        state.is_counting = level != Level.OFF
        state.is_tracing = level == Level.FULL
        for site in sites.table:
            site.update_flags()
        if level == Level.OFF:
            for series in frames.table:
                series.abandon_frame()

    def stop_metering(self) -> None:
        if self.meter:
            self.meter.stop()

    def pause_threads(self) -> None:
        lookout.interrupt()
        self._watchdog_thread.stop()
        self._writer_thread.stop()

    def resume_threads(self) -> None:
        if not self._is_finished:
            self._writer_thread.start()
            self._watchdog_thread.start()

    def pause_and_flush(self) -> None:
        """Write everything recorded so far. The caller must then call `resume_threads`."""
        self.summary_hooks.call()
        threads.get_current_buffer().flush_segment()
        self.pause_threads()
        try:
            self.writer.flush(all_threads=True)
        except Exception as error:
            errors.handle_error(error)

    def add_output(self, file: FileIO, flight_mb: float | None) -> CaptureFile:
        """Start a second capture, with a copy of the first. The threads must be paused."""
        output = _create_output(file, errors.warn_once, flight_mb or self.settings.flight_mb)
        if self.output:
            self.output.copy_records_to(output)
        if flight_mb:
            output.write_metadata(FlightMode(flight=True))
        self.writer.sinks.append(output)
        return output

    def finish_output(self, output: CaptureFile, reason: EndReason) -> None:
        """Complete one capture while the recording continues. The threads must be paused."""
        self.writer.sinks.remove(output)
        output.finish(reason)

    def list_outputs(self) -> list[CaptureFile]:
        return [sink for sink in self.writer.sinks if isinstance(sink, CaptureFile)]

    def stop(self, reason: EndReason) -> None:
        self.summary_hooks.call()
        buffer = threads.get_current_buffer()
        buffer.suspend_zones(0)
        buffer.flush_segment()
        self._remove_instrumentation()
        self.finish(reason)
        threads.clear_threads()

    def finish(self, reason: EndReason) -> None:
        """Complete the captures. It touches none of the program's objects, so any thread may."""
        self._is_running = False
        self._apply_level(Level.OFF)
        self.pause_threads()
        if self._is_finished:
            return
        self._is_finished = True
        try:
            self.writer.flush(is_final=True)
            for output in self.list_outputs():
                output.finish(reason)
        except Exception as error:
            errors.handle_error(error)

    def abandon(self) -> None:
        """Stop without writing anything, as a forked child must."""
        self._remove_instrumentation()
        self._writer_thread.abandon()
        self._watchdog_thread.abandon()
        for output in self.list_outputs():
            output.close()

    def _run_writer_step(self) -> float:
        errors.call_guarded(self._watchdog.stand_in)
        try:
            return self.writer.run_step()
        except Exception as error:
            self._stop_after_failure(f"internal error: {error!r}")
            raise

    def _stop_after_failure(self, message: str) -> None:
        if self._is_running:
            errors.warn_once(f"{message}. The recording has stopped, and the program runs on.")
            self._is_running = False
            # Frames are still counted, since `--frames` must still end the program.
            self._apply_level(Level.STATS if state.is_counting else Level.OFF)

    def _remove_instrumentation(self) -> None:
        self._is_running = False
        self._apply_level(Level.OFF)
        self._monitor.unregister_callbacks()
        state.source_file_listener = None
        self.patcher.restore_all()


def _create_output(
    file: FileIO, on_failure: Callable[[str], None], flight_mb: float | None
) -> CaptureFile:
    encoder = Encoder(state.anonymizer)
    if flight_mb is None:
        return CaptureFile(file, on_failure, encoder)
    from framemeter.recorder.sinks.flight_recorder import FlightFile

    return FlightFile(file, on_failure, encoder, int(flight_mb * 1e6))


def _start_hashing_sources(root: str) -> None:
    state.source_file_listener = write_hash = SourceHasher(root).write_hash
    for site in sites.table:
        if site.is_user_code:
            write_hash(site.file)


def _reset_recorder(settings: Settings) -> None:
    source_location.set_root(settings.root)
    deferred_imports.import_modules()
    state.reset()
    state.anonymizer = Anonymizer(settings.root, source_location.list_library_directories())
    state.auto = settings.auto
    state.all_calls = settings.all_calls
    state.fixed_budget_ns = round((settings.budget_ms or 0) * 1e6)
    state.budget_ns = state.fixed_budget_ns or DEFAULT_BUDGET_NS
