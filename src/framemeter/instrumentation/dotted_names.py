"""Finds a library's function or class by name."""

import sys
from typing import Any


def resolve_dotted_name(name: str, root: object = None) -> Any:
    """Returns the object `package.module:Class.attribute`, or `Class.attribute` of `root`.

    It imports nothing. The result is None if the module is not loaded or an attribute is missing,
    since many names exist in only some versions of a library.
    """
    module_name, _, path = name.rpartition(":")
    target = sys.modules.get(module_name) if module_name else root
    for attribute in path.split("."):
        try:
            target = None if target is None else getattr(target, attribute)
        except AttributeError, NotImplementedError:  # pygame raises this for a missing module
            return None
    return target
