"""Rewrites paths so that they do not name the user's account."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress

_ACCOUNT_PLACEHOLDER = "<user>"
PACKAGE_DIRECTORY = re.compile(r".*/(?:site|dist)-packages(?:/|$)")
_ACCOUNT_VARIABLES = ("USER", "LOGNAME", "USERNAME", "SUDO_USER")
# A match must not be inside a longer path. In JSON, an escaped newline or tab ends in a letter.
_PATH_START = r"(?:(?<![\w.~-])|(?<=\\[nrt]))"
_CONVENTIONAL_HOME = re.compile(
    _PATH_START + r"(?:/root|/(?:home|Users)/[^/\\]+|[A-Za-z]:[/\\]Users[/\\][^/\\]+)(?=[/\\])"
)


class Anonymizer:
    """Makes a path relative to the program's `root`, to its package, or to `~`."""

    def __init__(self, root: str | None = None, library_directories: Iterable[str] = ()) -> None:
        home = os.path.expanduser("~")
        # The home of some service accounts is the file system's root.
        homes = [each for each in _list_spellings(home) if each.count("/") > 1]
        bases = [*([root] if root else []), *library_directories]
        prefixes = dict.fromkeys(homes, "~/")
        prefixes |= {spelling: "" for base in bases for spelling in _list_spellings(base)}
        prefixes.pop("/", None)
        self._prefixes = sorted(prefixes.items(), key=lambda item: len(item[0]), reverse=True)
        # A backslash is doubled in JSON.
        spellings = [re.escape(each[:-1]).replace("/", r"(?:/|\\\\?)") for each in homes]
        self._home_names = [each[:-1].rpartition("/")[2] for each in homes]
        self._home = _compile_any(_PATH_START, spellings, r"(?![\w-]|\.\w)")
        names = map(re.escape, _list_account_names())
        self._account = _compile_any(r"(?<![^\W_])", names, r"(?![^\W_])")

    def anonymize_path(self, path: str) -> str:
        # Panda3D's paths start with a slash on Windows too.
        if not (os.path.isabs(path) or path.startswith("/")):
            return self._mask_account(path) if path.startswith("..") else path
        path = path.replace(os.sep, "/")
        comparable = os.path.normcase(path)
        prefix, replacement = next(
            (item for item in self._prefixes if comparable.startswith(os.path.normcase(item[0]))),
            ("", None),
        )
        remainder = path[len(prefix) :]
        if package := PACKAGE_DIRECTORY.match(f"/{remainder}"):
            return remainder[package.end() - 1 :]
        return (
            remainder if replacement == "" else (replacement or "") + self._mask_account(remainder)
        )

    def anonymize_location(self, path: str) -> str:
        """Substitute only `~` and the placeholder, so that `expand_location` can restore `path`."""
        return self._mask_account(self.abbreviate_home(path).replace(os.sep, "/"))

    def abbreviate_home(self, text: str) -> str:
        """Replace the home directory wherever it occurs in `text`."""
        if any([name in text for name in self._home_names]):
            return self._home.sub("~", text)
        return text

    def _mask_account(self, path: str) -> str:
        return self._account.sub(_ACCOUNT_PLACEHOLDER, path)


def expand_location(stored: str) -> list[str]:
    """Return the local paths that the anonymized path `stored` may refer to."""
    # Windows would log in to the host of a network path merely to stat it.
    if not stored or "\0" in stored or stored.replace("\\", "/").startswith(("//", "/??/")):
        return []
    if stored.partition("/")[0] == "~":
        stored = os.path.expanduser("~") + stored[1:]
    names = _list_account_names() or [""]
    return list(dict.fromkeys(stored.replace(_ACCOUNT_PLACEHOLDER, name) for name in names))


def abbreviate_conventional_home(text: str) -> str:
    """Replace any account's home directory, for a capture that was recorded with full paths."""
    return _CONVENTIONAL_HOME.sub("~", text)


def shorten_full_path(file: str, root: str, is_user_code: bool) -> str:
    """Make a path that release 0.1.0 stored, on any platform, relative to `root` or a package."""
    from pathlib import PurePosixPath, PureWindowsPath  # the recorder does not need pathlib

    path = (PureWindowsPath if "\\" in root else PurePosixPath)(file)
    if not (path.is_absolute() or path.parts[:1] == ("~",)):
        return file
    if is_user_code and path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    library_indexes = [
        index
        for index, part in enumerate(path.parts)
        if part in ("site-packages", "Lib") or part.startswith("python3.")
    ]
    return "/".join(path.parts[library_indexes[-1] + 1 :]) if library_indexes else file


def _list_account_names() -> list[str]:
    names = [os.environ.get(variable, "") for variable in _ACCOUNT_VARIABLES]
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            names.append(pwd.getpwuid(os.getuid()).pw_name)
    return list(dict.fromkeys(filter(None, names)))


def _list_spellings(directory: str) -> list[str]:
    """Return `directory` with and without links resolved, with forward and trailing slashes."""
    spellings = (os.path.abspath(directory), os.path.realpath(directory))
    return list(dict.fromkeys([os.path.join(each, "").replace(os.sep, "/") for each in spellings]))


def _compile_any(before: str, alternatives: Iterable[str], after: str) -> re.Pattern[str]:
    choices = "|".join(sorted(alternatives, key=len, reverse=True)) or "(?!)"
    return re.compile(f"{before}(?:{choices}){after}", re.IGNORECASE if os.name == "nt" else 0)
