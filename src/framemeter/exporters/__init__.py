"""Writes captures in other tools' formats. A format is one module and one entry in the table."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class _Format:
    writer_name: str
    # If true, the writer also takes `include_source`, and returns notices to print.
    can_include_source: bool = field(default=False, kw_only=True)

    def load_writer(self) -> Callable[..., Any]:
        """Import the writer. This is deferred, so that the CLI imports only the format in use."""
        return pkgutil.resolve_name(f"{__name__}.{self.writer_name}")  # type: ignore[no-any-return]


@dataclass(frozen=True)
class FileFormat(_Format):
    """One capture as one file. The writer takes a `Timeline` and a binary file.

    `signature` is a regular expression that matches the start of its output and of no other file.
    """

    signature: bytes


@dataclass(frozen=True)
class DatasetFormat(_Format):
    """Many captures in one directory. The writer takes the directory and one capture's path.

    It imports `required_module`, which the package extra `extra` installs.
    """

    extra: str
    required_module: str


_METER_LOG_SIGNATURE = rb"Starting meter report for Frame Processing; "
FILE_FORMATS = {
    "chrome": FileFormat(
        "chrome:write_trace",
        rb'\{"displayTimeUnit":"ms","traceEvents":\[\s+\{"ph":"M","pid":1,"name":"process_name"',
    ),
    "speedscope": FileFormat(
        "speedscope:write_profiles", rb'\{"\$schema":"[^"]*","exporter":"framemeter"'
    ),
    "csv": FileFormat(
        "csv:write_zones", rb"frame,thread,name,start_ms,duration_ms,self_ms,depth,detail,"
    ),
    "csv-frames": FileFormat(
        "csv:write_frames", rb"frame,start_ms,frame_ms,work_ms,wait_ms,present_ms,"
    ),
    "meterlog": FileFormat("meterlog:write_log", _METER_LOG_SIGNATURE),
    "meterevents": FileFormat("meterlog:write_events", _METER_LOG_SIGNATURE),
    "html": FileFormat(
        "html:write_page",
        rb"(?s)<!doctype html>.*script-src data: 'sha256-.*<title>[^<]*framemeter</title>",
        can_include_source=True,
    ),
}
EXPORT_FORMATS: dict[str, FileFormat | DatasetFormat] = {
    **FILE_FORMATS,
    "parquet": DatasetFormat("parquet:add_capture", extra="fleet", required_module="pyarrow"),
}
