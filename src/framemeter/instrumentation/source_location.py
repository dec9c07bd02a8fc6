"""Classifies source files as user code, library code or profiler code, and finds user frames."""

import os
import sys
from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
# Cython names compiled code by its path from the source root.
_PACKAGE_PREFIXES = (
    _PACKAGE,
    "src/framemeter/",
    "src\\framemeter\\",
    "framemeter/",
    "framemeter\\",
)
# These three are the only paths that affect what is recorded. The rest of the package is profiler
# code. The demo is a game, and `render` is a library like any other, except for its GL filter,
# which runs inside the interception of GL calls.
_DEMO = os.path.join(_PACKAGE, "demo", "")
_RENDER = os.path.join(_PACKAGE, "render", "")
_GL_FILTER = os.path.join(_RENDER, "gl_filter")

_STANDARD_LIBRARY = os.path.dirname(getattr(os, "__file__", None) or "<frozen>/") + os.sep
_INSTALL_DIRECTORIES = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_INTERACTIVE_PREFIXES = ("<stdin", "<python-input", "<ipython")

_root = ""
_library_directories: tuple[str, ...] = ()
_excluded_files: set[str] = set()
_MAX_CACHED_FILES = 4096
_is_user_code_by_file: dict[str, bool] = {}


class SourceLocation(namedtuple("SourceLocation", "file line function")):
    """A line of source code, and the qualified name of the function that contains it."""

    __slots__ = ()
    file: str
    line: int
    function: str


def get_location(frame: FrameType) -> SourceLocation:
    code = frame.f_code
    return SourceLocation(code.co_filename, frame.f_lineno or 0, code.co_qualname)


def set_root(directory: str) -> None:
    """Sets the program's directory, whose files are user code even inside site-packages."""
    global _root, _library_directories
    _root = os.path.join(directory, "")
    # Finds directories such as that of `pip install --target`, but never the working directory.
    candidates = [os.path.join(entry, "") for entry in sys.path if entry not in ("", os.getcwd())]
    _library_directories = tuple(
        [path for path in candidates if path != _root and _has_packages(path)]
    )
    _excluded_files.clear()
    _is_user_code_by_file.clear()


def exclude_from_user_code(filename: str) -> None:
    """Treats `filename` as library code until the next `set_root`."""
    _excluded_files.add(filename)
    _is_user_code_by_file.pop(filename, None)


def list_library_directories() -> list[str]:
    """Returns the directories, other than site-packages, from which libraries are imported."""
    return [_STANDARD_LIBRARY, *_library_directories]


def _has_packages(directory: str) -> bool:
    try:
        return any([name.endswith(".dist-info") for name in os.listdir(directory)])
    except OSError:
        return False


def is_profiler_code(filename: str) -> bool:
    """Whether `filename` is profiler code, which is never recorded or shown in a traceback."""
    if not filename.startswith(_PACKAGE_PREFIXES):
        return False
    return not filename.startswith((_DEMO, _RENDER)) or filename.startswith(_GL_FILTER)


def is_profiler_module(module_name: str) -> bool:
    """Whether a compiled module, which has no file name to test, is part of the profiler."""
    return module_name.partition(".")[0] == "framemeter"


def is_user_code(filename: str) -> bool:
    """Whether `filename` is user code, as opposed to a library or framemeter. It is cached."""
    result = _is_user_code_by_file.get(filename)
    if result is None:
        if len(_is_user_code_by_file) >= _MAX_CACHED_FILES:
            _is_user_code_by_file.clear()
        result = _is_user_code_by_file[filename] = _classify_file(filename)
    return result


def _classify_file(filename: str) -> bool:
    if filename.startswith("<"):
        return filename.startswith(_INTERACTIVE_PREFIXES)
    if is_profiler_code(filename) or filename.startswith(_RENDER) or filename in _excluded_files:
        return False
    is_in_root = bool(_root) and filename.startswith(_root)
    for directory in (_STANDARD_LIBRARY, *_library_directories):
        if filename.startswith(directory) and not (is_in_root and _root.startswith(directory)):
            return False
    relative_path = filename[len(_root) - 1 :] if is_in_root else filename
    return not any([directory in relative_path for directory in _INSTALL_DIRECTORIES])


def get_program_frame() -> FrameType:
    """Returns the innermost frame that is not the profiler's. Compiled code has no frames."""
    try:
        frame = sys._getframe()
    except ValueError:
        # Compiled, on a native thread that runs no Python code. `eval` creates a frame.
        frame = eval("sys._getframe()", {"sys": sys})
    while is_profiler_code(frame.f_code.co_filename) and frame.f_back is not None:
        frame = frame.f_back
    return frame


def find_user_frame(
    frame: FrameType | None, can_skip: Callable[[FrameType], bool] | None = None
) -> FrameType | None:
    """Returns the innermost frame of user code, from `frame` outwards, or None.

    If `can_skip` returns False for a library frame on the way, the result is None.
    """
    while frame is not None and not is_user_code(frame.f_code.co_filename):
        if can_skip is not None and not can_skip(frame):
            return None
        frame = frame.f_back
    return frame


def find_callee_frame(frame: FrameType, caller: FrameType) -> FrameType | None:
    """Returns the frame that `caller` called on the way to `frame`, or None if they are one."""
    callee: FrameType | None = None if frame is caller else frame
    while callee is not None and callee.f_back is not caller:
        callee = callee.f_back
    return callee
