"""The warning for an engine that differs from what its adapter expects."""

from collections.abc import Callable

from framemeter.instrumentation import errors
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.recorder.tracing.state import state


def install_when_imported(module_name: str, package: str, install: Callable[[], None]) -> None:
    """Like `when_imported`, but a failure is reported for `package` and stored in the capture."""

    def install_guarded(module_name: str) -> None:
        try:
            install()
        except Exception as error:
            report_unsupported_version(package, error)

    when_imported(module_name, install_guarded)


def report_unsupported_version(package: str, error: Exception) -> None:
    # The text of `error` may hold paths or values of the program, so it is not stored.
    message = (
        f"this version of {package} is not understood, so the capture may lack frames or detail"
    )
    report_adapter_warning(package, message, f" ({error!r})")


def report_adapter_warning(package: str, message: str, unstored_detail: str = "") -> None:
    """Print `message` once for each `package`, and store it once for the report to show."""
    errors.warn_once(message + unstored_detail, topic=package)
    if message not in state.usage_error_counts:
        state.count_usage_error(message)
