"""The child process's side of a launch."""

import os
import signal
import sys
from collections.abc import Iterator
from functools import partial
from importlib.machinery import PathFinder
from io import TextIOWrapper
from typing import NoReturn

from framemeter import launch_config
from framemeter.files import locking
from framemeter.format.schema.kinds import EndReason
from framemeter.instrumentation import errors
from framemeter.recorder.sinks.writer import Sink, WriteBatch
from framemeter.recorder.tracing import frame_hooks, frames
from framemeter.recorder.worker import Worker
from framemeter.session import RecordingOwner, session

# How long a program may take to clean up after reaching its frame limit.
EXIT_TIMEOUT_SECONDS = 3


def start_recording(initial_modules: set[str]) -> None:
    """Starts recording if the environment holds a launch configuration.

    `initial_modules` names the modules that were loaded before framemeter was imported.
    """
    config = launch_config.read_from_environment()
    if config is None:
        return
    if config.settings.idle_gc:
        from framemeter.budget import idle_gc

        session.add_subscriber(idle_gc.enable_for_recording, start=False)
    if config.settings.filter_gl:
        from framemeter.render import gl_filter

        session.add_subscriber(gl_filter.enable_for_recording, start=False)
    if config.settings.flight_mb:
        # Imported now, so that the standard modules that it loads are checked for shadowing too.
        from framemeter.recorder.sinks import flight_recorder  # noqa: F401
    _unload_shadowed_modules(set(sys.modules) - initial_modules)
    if config.launcher_pid is None:
        session.start_as_child(config.path, config.settings)
    else:
        file = locking.open_shared(config.path)
        recording = session.start_recording(file, config.settings, RecordingOwner.COMMAND)
        recording.end_program = end_program
        if os.getppid() == config.launcher_pid and sys.platform != "win32":
            recording.writer.sinks.append(_ParentExitMonitor(config.launcher_pid))
        if config.frame_limit is not None:
            frame_hooks.after_frame.add(partial(_end_at_frame_limit, config.frame_limit))


def _unload_shadowed_modules(loaded_names: set[str]) -> None:
    """Unloads modules that framemeter imported, if the program has modules of the same names."""
    if sys.flags.safe_path:
        return
    script = sys.argv[0]
    program_directory = (
        os.getcwd() if script in ("-m", "-c", "") else os.path.dirname(os.path.realpath(script))
    )
    for name in {name.partition(".")[0] for name in loaded_names} & loaded_names - {"framemeter"}:
        spec = sys.modules[name].__spec__
        user_spec = spec and spec.has_location and PathFinder.find_spec(name, [program_directory])
        if user_spec and user_spec.loader:
            for module in loaded_names:
                if module.partition(".")[0] == name:
                    del sys.modules[module]
    sys.path_importer_cache.pop(program_directory, None)


def _end_at_frame_limit(max_frame_count: int) -> None:
    if frames.main_series.count >= max_frame_count:
        end_program()


def end_program() -> NoReturn:
    session.stop_recording(EndReason.FRAME_LIMIT)
    # The program may catch SystemExit, or have threads that never end.
    Worker(_exit_after_timeout().__next__).start()
    raise SystemExit(0)


def _exit_after_timeout() -> Iterator[float]:
    yield EXIT_TIMEOUT_SECONDS  # the worker sleeps for this long before it resumes the generator
    try:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            if type(stream) is TextIOWrapper and not stream.closed:
                stream.flush()  # another type's method could be user code
    finally:
        os._exit(0)


class _ParentExitMonitor(Sink):
    """Kills the program when the launcher is killed, since users see them as one process."""

    def __init__(self, launcher_pid: int) -> None:
        self._launcher_pid = launcher_pid

    def consume_batch(self, batch: WriteBatch) -> None:
        if os.getppid() != self._launcher_pid and not batch.is_final:
            errors.warn_once("framemeter run was killed, so the program is being killed too")
            signal.raise_signal(signal.SIGKILL)
