"""Formats a program's names and messages for output, and escapes unsafe characters."""

import re

# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE_PATTERN = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def escape_unprintable(text: str) -> str:
    """Escape the characters that would break a line or control a terminal."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE_PATTERN, lambda match: match[0].encode("unicode_escape").decode(), text)


def escape_surrogates(text: str) -> str:
    """Escape lone surrogates, which UTF-8 cannot encode."""
    return text.encode(errors="backslashreplace").decode()


def format_qualified_name(name: str) -> str:
    """Return a `__qualname__` without its `.<locals>` parts."""
    return name.replace(".<locals>", "")
