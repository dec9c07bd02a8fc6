"""Records validation messages with their frames, and enables Vulkan's validation layer."""

import os
import re
import shutil
import tempfile

from framemeter.format.schema import graphics as schema
from framemeter.graphics.counters import get_open_frame_number
from framemeter.instrumentation import errors, source_location
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing import frame_hooks, zones
from framemeter.recorder.tracing.state import state

_LAYER_NAME = "VK_LAYER_KHRONOS_validation"
_LAYER_SOURCE = "Vulkan's validation layer"
_MAX_MESSAGES = 500
_MAX_FRAME_RECORDS = 20_000
_MAX_TEXT_LENGTH = 1000
_LAYER_SETTINGS = """\
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = {log_path}
khronos_validation.report_flags = error,warn,perf
khronos_validation.enable_message_limit = false
khronos_validation.duplicate_message_limit = 0
"""
_LOG_ENTRY = re.compile(r"Validation (Error|Warning|Performance Warning): (.*)")
# Handles and ids differ between two reports of the same mistake.
_HANDLES = re.compile(r"Object \d+: handle = [^;]*; |\| MessageID = \w+ |0x[0-9a-f]{6,}")
_SEVERITIES = {"Error": "error", "Warning": "warning", "Performance Warning": "performance"}


class ValidationLog:
    def __init__(self, patcher: Patcher) -> None:
        self.is_closed = False
        self._indices: dict[tuple[str, str, str, str, int], int] = {}
        self._total_counts: list[int] = []
        self._frame_counts: dict[int, int] = {}  # by message index
        self._frame_record_count = self._unlisted_count = 0
        self._inactive_reasons: dict[str, str | None] = {}
        self._pid = os.getpid()
        self._directory = tempfile.mkdtemp(prefix="framemeter-")
        self._log_path, self._log_offset = os.path.join(self._directory, "validation.log"), 0
        settings_path = os.path.join(self._directory, "vk_layer_settings.txt")
        with open(settings_path, "w", encoding="utf-8") as file:
            file.write(_LAYER_SETTINGS.format(log_path=self._log_path))
        layers = filter(None, (os.environ.get("VK_INSTANCE_LAYERS"), _LAYER_NAME))
        patcher.patch_environment("VK_INSTANCE_LAYERS", os.pathsep.join(layers))
        patcher.patch_environment("VK_LAYER_SETTINGS_PATH", settings_path)
        patcher.add_cleanup(self.close)
        state.write_metadata(schema.ValidationStatus({}))
        frame_hooks.before_boundary.add(self.end_frame)

    def close(self) -> None:
        self.is_closed = True
        if os.getpid() == self._pid:
            shutil.rmtree(self._directory, ignore_errors=True)

    def report_source(self, source: str, inactive_reason: str | None) -> None:
        """Record whether `source` is active. One inactive context makes the whole source so."""
        self._inactive_reasons[source] = self._inactive_reasons.get(source) or inactive_reason
        state.write_metadata(schema.ValidationStatus(dict(self._inactive_reasons)))
        if inactive_reason:
            errors.warn_once(f"{source} is not active: {inactive_reason}.")

    def check_vulkan_layer(self, backend: str) -> None:
        """Call this once a device exists. The layer creates its log as soon as it is loaded."""
        reason = None
        if backend != "Vulkan":
            reason = f"wgpu is using {backend}. Set WGPU_BACKEND_TYPE=Vulkan, with a Vulkan driver"
        elif not os.path.exists(self._log_path):
            reason = "install it, from the Vulkan SDK or Debian's vulkan-validationlayers"
        self.report_source(_LAYER_SOURCE, reason)

    def add_message(
        self, source: str, severity: str, text: str, is_synchronous: bool = False
    ) -> None:
        """Count a message. If `is_synchronous`, the running user code is recorded as its cause."""
        frame = source_location.get_program_frame() if is_synchronous else None
        frame = source_location.find_user_frame(frame)
        file, line = (frame.f_code.co_filename, frame.f_lineno or 0) if frame else ("", 0)
        key = (source, severity, text[:_MAX_TEXT_LENGTH], file, line)
        if key not in self._indices:
            if len(self._indices) >= _MAX_MESSAGES:
                self._unlisted_count += 1
                return
            self._indices[key] = len(self._indices)
            self._total_counts.append(0)
            state.write_metadata(schema.ValidationMessage(*key))
        index = self._indices[key]
        self._total_counts[index] += 1
        if index not in self._frame_counts:
            zones.info(f"{source} {severity}: {text}")
        self._frame_counts[index] = self._frame_counts.get(index, 0) + 1

    def end_frame(self) -> None:
        self._read_vulkan_log()
        for index, count in self._frame_counts.items():
            # Past the limit, a message's first frame is still recorded.
            if self._frame_record_count < _MAX_FRAME_RECORDS or count == self._total_counts[index]:
                self._frame_record_count += 1
                record = schema.ValidationMessageFrame(index, get_open_frame_number(), count)
                state.write_metadata(record)
        self._frame_counts.clear()

    def write_summary(self) -> None:
        counts = (*self._total_counts, self._unlisted_count)
        state.write_metadata(schema.ValidationMessageCounts(counts))

    def _read_vulkan_log(self) -> None:
        try:
            with open(self._log_path, "rb") as file:
                file.seek(self._log_offset)
                data = file.read()
        except FileNotFoundError:
            return
        if not self._inactive_reasons:
            self.report_source(_LAYER_SOURCE, None)
        complete_lines = data[: data.rfind(b"\n") + 1]
        self._log_offset += len(complete_lines)
        for severity, text in _LOG_ENTRY.findall(complete_lines.decode(errors="replace")):
            self.add_message("Vulkan", _SEVERITIES[severity], _HANDLES.sub("", text))
