"""Keeps the profiler's internal errors from reaching the profiled program."""

import sys

from framemeter.instrumentation import source_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import TracebackType

_warned_topics: set[str] = set()


def warn_once(message: str, topic: str | None = None) -> None:
    """Prints `message` to standard error, unless one with the same `topic` has been printed."""
    if (topic := topic or message) in _warned_topics:
        return
    _warned_topics.add(topic)
    try:
        # Not sys.stderr, which may be the program's own object.
        if sys.__stderr__:
            print(f"framemeter: {message}", file=sys.__stderr__, flush=True)
    except OSError, ValueError:
        pass


def warn_unsupported_version(package: str, error: Exception) -> None:
    """Warns once that `package` differs from what its adapter expects."""
    warn_once(
        f"this version of {package} is not understood, so the capture may lack frames or "
        f"detail ({error!r})",
        topic=package,
    )


def call_guarded(function: Callable[..., object], *arguments: object) -> None:
    """Calls `function`, and reports an internal error instead of raising it."""
    try:
        function(*arguments)
    except Exception as error:
        handle_error(error)


def hide_profiler_frames(error: BaseException) -> None:
    """Removes the profiler's frames from the two newest entries of a propagating traceback."""
    newest_entry = _skip_profiler_frames(error.__traceback__)
    if newest_entry is not None:
        newest_entry.tb_next = _skip_profiler_frames(newest_entry.tb_next)
    BaseException.with_traceback(error, newest_entry)


def _skip_profiler_frames(traceback: TracebackType | None) -> TracebackType | None:
    while traceback and source_location.is_profiler_code(traceback.tb_frame.f_code.co_filename):
        traceback = traceback.tb_next
    return traceback


def handle_error(error: Exception) -> None:
    """Reports an error caught in a hook, or raises it again if it came from user code."""
    reraise_program_error(error)
    if not isinstance(error, RecursionError):
        report_internal_error(repr(error))


def report_internal_error(description: str) -> None:
    warn_once(f"internal error, so the capture may lack some detail: {description}", "internal")


def reraise_program_error(error: Exception) -> None:
    """Raises `error` if it passed through user code, such as a signal handler."""
    traceback = error.__traceback__
    while traceback:
        file = traceback.tb_frame.f_code.co_filename
        if file.endswith(".py") and source_location.is_user_code(file):
            raise error
        traceback = traceback.tb_next
