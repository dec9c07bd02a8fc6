"""Finds and imports the adapters of other packages, which are listed as entry points."""

import importlib
import os
import sys

from framemeter.engines.adapter_warnings import report_adapter_warning
from framemeter.instrumentation import source_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from framemeter.adapter import EngineAdapter

ENTRY_POINT_GROUP = "framemeter.engines"


def find_entry_points() -> list[EntryPoint]:
    """Return the entry points. Each is named after the module whose import installs it."""
    # Importing importlib.metadata would add about sixty modules to every program.
    if not any(map(_has_entry_points, sys.path)):
        return []
    from importlib import metadata

    return list(metadata.entry_points(group=ENTRY_POINT_GROUP))


def _has_entry_points(directory: str) -> bool:
    try:
        names = os.listdir(directory or ".")
    except OSError, TypeError:
        return False
    for name in names:
        if name.endswith((".dist-info", ".egg-info")):
            try:
                with open(os.path.join(directory, name, "entry_points.txt"), "rb") as file:
                    if ENTRY_POINT_GROUP.encode() in file.read():
                        return True
            except OSError:
                pass
    return False


def import_adapter(entry_point: EntryPoint, package: str) -> EngineAdapter | None:
    """Return the entry point's adapter, or warn and return None if it cannot be loaded."""
    from framemeter.adapter import EngineAdapter

    name, detail = entry_point.attr or "adapter", ""
    try:
        module = importlib.import_module(entry_point.module)
    except Exception as error:
        detail = f" ({error!r})"
    else:
        # Otherwise an error in an adapter beside the program would be raised into the program.
        source_location.exclude_from_user_code(module.__file__ or "")
        if isinstance(adapter := getattr(module, name, None), EngineAdapter):
            return adapter
    report_adapter_warning(
        package,
        f"the adapter {entry_point.module} for {package} is not used: it must import without "
        f"errors and define `{name} = framemeter.adapter.EngineAdapter(...)`",
        detail,
    )
    return None
