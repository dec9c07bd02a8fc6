"""Error handling, console output and progress bars that the commands share."""

import importlib.util
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from framemeter.format.display_text import escape_unprintable
from framemeter.format.records import CaptureError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

# Wide enough that each cause fits on one line when the output is not a terminal.
_NON_TERMINAL_WIDTH = 160


class InputError(click.ClickException):
    """Invalid input. Click prints the message on one line, and exits with status 2."""

    exit_code = 2

    def format_message(self) -> str:

        return escape_unprintable(self.message)


@contextmanager
def translate_input_errors(*error_types: type[Exception]) -> Iterator[None]:
    """Converts `error_types`, and errors for an invalid file, frame or series, to `InputError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        prefix = f"{error.filename}: " if error.filename else ""
        raise InputError(f"{prefix}{error.strerror or error}") from None
    except MemoryError:
        raise InputError("there is not enough memory to read the input") from None
    except Exception as error:
        # The subclasses of LookupError, such as KeyError, indicate a bug and not invalid input.
        if isinstance(error, (CaptureError, *error_types)) or type(error) is LookupError:
            raise InputError(str(error)) from None
        raise


def create_console(stderr: bool = False) -> Console:
    from rich.console import Console

    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = _NON_TERMINAL_WIDTH
    return console


def require_extra(feature: str, extra: str, *packages: str) -> None:
    """Raises InputError, naming the pip `extra`, if any of `packages` is not installed."""
    if missing := [name for name in packages if importlib.util.find_spec(name) is None]:
        raise InputError(
            f'{feature} needs {" and ".join(missing)}: pip install "framemeter[{extra}]"'
        )


def raise_on_sigterm() -> None:
    """Makes SIGTERM raise SystemExit, so that cleanup handlers remove incomplete files."""
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))


def is_stderr_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def create_progress_bar() -> Progress:
    """Returns a progress bar that appears only on a terminal, and is erased when it finishes."""
    from rich.progress import Progress

    console = create_console(stderr=True)
    return Progress(
        console=console, transient=True, redirect_stdout=False, disable=not is_stderr_terminal()
    )


def print_warning(bar: Progress, message: str) -> None:
    """Prints `message` on standard error, above the progress bar."""
    from framemeter.reporters.text.layout import make_line

    bar.console.print(make_line(message, "yellow"), soft_wrap=True)
