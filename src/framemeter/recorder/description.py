"""Describes the run that makes a capture, without identifying the machine or its user."""

import os
import platform
import sys
from dataclasses import fields

from framemeter.format.schema.core import RunDescription
from framemeter.instrumentation.cpython_compat import FREE_THREADED
from framemeter.instrumentation.unpatched import time
from framemeter.recorder.settings import Settings
from framemeter.recorder.tracing.state import get_clock_name, is_compiled, state

# Enough for the first processor's entry.
_CPUINFO_BYTES = 2000


def describe_run(settings: Settings, first_tick: int) -> RunDescription:
    stored_names = {field.name for field in fields(RunDescription)} - {"root", "labels"}
    return RunDescription(
        **{name: value for name, value in vars(settings).items() if name in stored_names},
        root=state.anonymizer.anonymize_location(settings.root),
        root_inode=_get_inode(settings.root),
        started=time.time(),
        first_tick=first_tick,
        pid=os.getpid(),
        python=platform.python_version(),
        platform=f"{sys.platform} {platform.machine()}",
        processor=_get_processor_model(),
        cores=os.process_cpu_count(),
        free_threaded=FREE_THREADED,
        video_driver=os.environ.get("SDL_VIDEODRIVER") or "unset",
        compiled=is_compiled(),
        clock=get_clock_name(),
        flight=settings.flight_mb is not None,
        labels=settings.labels or {},
    )


def _get_inode(directory: str) -> int:
    try:
        return os.stat(directory).st_ino
    except OSError:
        return 0


def _get_processor_model() -> str | None:
    """Works on Linux and Windows. `platform.processor` would start a subprocess."""
    try:
        with open("/proc/cpuinfo", "rb", buffering=0) as file:
            lines = file.read(_CPUINFO_BYTES).decode(errors="replace").splitlines()
    except OSError:
        return os.environ.get("PROCESSOR_IDENTIFIER")
    pairs = (line.partition(":") for line in reversed(lines))
    values = {name.strip(): value.strip() for name, _, value in pairs}
    if "CPU part" in values:
        return f"Arm {values.get('CPU implementer')}:{values['CPU part']}"
    return values.get("model name")
