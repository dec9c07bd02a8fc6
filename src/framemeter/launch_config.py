"""Passes a recording's settings to a new Python process through its environment."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.settings import Settings

_CONFIG_VARIABLE = "FRAMEMETER_HANDOVER"
_STARTUP_DIRECTORY = os.path.join(os.path.dirname(__file__), "startup")


@dataclass(frozen=True)
class LaunchConfig:
    """`path` is the capture to write or, without `launcher_pid`, the parent process's capture."""

    path: str
    settings: Settings
    # Set only for the process that `framemeter run` starts.
    launcher_pid: int | None = None
    frame_limit: int | None = None
    # The variables that the new process restores. None means that a variable was not set.
    original_environment: dict[str, str | None] = field(default_factory=dict)

    def build_environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """Return the variables to set in addition to those of `base`."""
        self.original_environment.setdefault("PYTHONPATH", base.get("PYTHONPATH"))
        self.original_environment[_CONFIG_VARIABLE] = None
        search_path = os.pathsep.join(filter(None, (_STARTUP_DIRECTORY, base.get("PYTHONPATH"))))
        return {"PYTHONPATH": search_path, _CONFIG_VARIABLE: json.dumps(asdict(self))}


def read_from_environment() -> LaunchConfig | None:
    """Return the parent's configuration, if any, and restore the original environment."""
    if _CONFIG_VARIABLE not in os.environ:
        return None
    fields = json.loads(os.environ[_CONFIG_VARIABLE])
    config = LaunchConfig(**fields | {"settings": Settings(**fields["settings"])})
    for name, value in config.original_environment.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return config


def export_to_children(path: str, settings: Settings, patcher: Patcher) -> None:
    """Make child processes record themselves, until `patcher` restores the environment."""
    patcher.add_cleanup(_remove_startup_directory)
    for name, value in LaunchConfig(path, settings).build_environment(os.environ).items():
        patcher.patch_environment(name, value)


def _remove_startup_directory() -> None:
    """Clean up a PYTHONPATH that the program changed, which the patcher does not restore."""
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if _STARTUP_DIRECTORY in entries:
        entries.remove(_STARTUP_DIRECTORY)
        os.environ["PYTHONPATH"] = os.pathsep.join(entries)
