"""Records blocks of a test, and fails the test if a block exceeds its budgets."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, NoReturn, Self

import pytest

from framemeter.budget_check import config
from framemeter.budget_check.config import BudgetConfig, BudgetError
from framemeter.budget_check.evaluation import check_budgets
from framemeter.format.display_text import escape_unprintable
from framemeter.format.records import CaptureError
from framemeter.reader.capture import Capture
from framemeter.recorder.settings import Settings
from framemeter.recorder.sinks import capture_paths
from framemeter.recorder.tracing import frames
from framemeter.reporters.text.check import format_check
from framemeter.session import session

_REPORT_WIDTH = 160
_MAX_STEM_LENGTH = 100


class FrameRecorder:
    """The value of the `framemeter` fixture."""

    # In a test, the fixture's name shadows `import framemeter`.
    frame = staticmethod(frames.frame)

    def __init__(self, test_id: str, root: Path, output_directory: Path) -> None:
        self._test_id, self._root, self._output_directory = test_id, root, output_directory
        self._temporary_directory = tempfile.TemporaryDirectory(
            prefix="framemeter-", ignore_cleanup_errors=True
        )
        self._blocks: list[RecordedBlock] = []

    def record(
        self,
        *,
        auto: bool = True,
        all_calls: bool = False,
        budget_ms: float | None = None,
        gpu: bool = False,
        labels: dict[str, str] | None = None,
        **limits: Any,
    ) -> RecordedBlock:
        """Returns a context manager that records its block and checks the frames.

        `limits` are the budgets of `framemeter check`, such as `max_p99=20`. Without any, those
        under `[tool.framemeter]` apply. The other arguments are those of `fm.start`.
        """
        try:
            budgets = config.parse_config(limits)
            if not budgets.budgets:
                budgets = budgets.with_defaults(config.find_nearest_config(self._root))
            if not budgets.budgets:
                raise BudgetError(
                    "there are no budgets to check. Pass one such as max_p99=20, or put it under "
                    "[tool.framemeter] in pyproject.toml."
                )
        except BudgetError as error:
            _fail_test(escape_unprintable(str(error)))
        settings = Settings(
            self._test_id,
            str(self._root),
            auto=auto or all_calls,
            all_calls=all_calls,
            budget_ms=budget_ms,
            gpu=gpu,
            labels=labels,
        )
        path = Path(self._temporary_directory.name, f"{len(self._blocks)}{capture_paths.SUFFIX}")
        self._blocks.append(RecordedBlock(path, settings, budgets, self._output_directory))
        return self._blocks[-1]

    def close(self) -> None:
        self._temporary_directory.cleanup()
        if not all(block.was_entered for block in self._blocks):
            _fail_test(
                "framemeter.record(...) checked nothing: it must be used in a with statement"
            )


class RecordedBlock:
    """`path` is the capture. It is deleted when the test ends, unless the block failed."""

    def __init__(
        self, path: Path, settings: Settings, budgets: BudgetConfig, output_directory: Path
    ) -> None:
        self.path, self.was_entered = path, False
        self._settings, self._budgets, self._output_directory = settings, budgets, output_directory

    def __enter__(self) -> Self:
        self.was_entered = True
        # The other recording's frames would be checked along with the block's.
        if session.active and session.active.output:
            _fail_test("a recording is already running, and a process can have only one")
        session.start_for_program(self.path, True, self._settings)
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        session.stop_for_program()
        if error is not None:
            if isinstance(error, Exception):
                error.add_note(self._save_capture())
            return
        try:
            result = check_budgets(Capture(self.path), self._budgets)
        except (BudgetError, CaptureError, OSError) as check_error:
            _fail_test(f"{escape_unprintable(str(check_error))}\n{self._save_capture()}")
        if not result.passed:
            location = self._save_capture()
            explanation = [text.plain for text in format_check(result, self.path, _REPORT_WIDTH)]
            _fail_test("\n".join([*explanation, location]))

    def _save_capture(self) -> str:
        """Copies the capture to a unique name in the output directory. Returns a message."""
        test_name = self._settings.program.rpartition("/")[2].replace(".py::", "-")
        stem = re.sub(r"[^\w-]+", "_", test_name, flags=re.ASCII).strip("_")[:_MAX_STEM_LENGTH]
        try:
            self._output_directory.mkdir(parents=True, exist_ok=True)
            with capture_paths.create_numbered(str(self._output_directory / stem)) as file:
                saved_path = Path(file.name)
            self.path = shutil.copyfile(self.path, saved_path)
        except OSError as error:
            return escape_unprintable(f"The capture could not be kept: {error}")
        return escape_unprintable(f"The capture is kept: {self.path}")


def _fail_test(message: str) -> NoReturn:
    raise pytest.fail.Exception(message, pytrace=False) from None
