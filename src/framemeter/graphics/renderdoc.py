"""Triggers RenderDoc frame captures, on request and after a hitch."""

import ctypes
import os
import shutil
import sys

from framemeter.format.frame_rules import is_hitch
from framemeter.format.schema.graphics import RenderDocCapture, RenderDocStatus, RenderDocTrigger
from framemeter.instrumentation import errors
from framemeter.instrumentation.trampolines import NativeFunction
from framemeter.recorder.recording import Recording
from framemeter.recorder.sinks import capture_paths
from framemeter.recorder.tracing import frame_hooks, frames, pacing
from framemeter.recorder.tracing.state import state

_API_VERSION = 10400
_MAX_HITCH_CAPTURES = 5
# Hitches are ignored for this long at the start, when the typical frame is unknown, and after a
# capture, which causes slow frames itself.
_COOLDOWN_FRAMES = 30
_LIBRARY_NAME = "renderdoc.dll" if sys.platform == "win32" else "librenderdoc.so"
_INSTALL_HINT = "install it from renderdoc.org or as Debian's renderdoc, with renderdoccmd on PATH"
# Indices and signatures in RENDERDOC_API_1_4_0, from renderdoc_app.h.
_API_FUNCTIONS = {
    "SetCaptureKeys": (6, "vpi"),
    "MaskOverlayBits": (8, "vuu"),
    "SetCaptureFilePathTemplate": (11, "vp"),
    "GetNumCaptures": (13, "i"),
    "GetCapture": (14, "iuppp"),
    "StartFrameCapture": (19, "vpp"),
    "EndFrameCapture": (21, "ipp"),
}

_controller: _CaptureController | None = None


def capture_next_frame() -> bool:
    """Make RenderDoc capture the next whole frame. Return False if RenderDoc is not loaded."""
    if _controller is None:
        errors.warn_once("no frame was captured: RenderDoc needs framemeter run --renderdoc")
        return False
    _controller.pending_trigger = RenderDocTrigger.REQUEST
    return True


def _find_library() -> str | None:
    program = shutil.which("renderdoccmd")
    if sys.platform == "win32" and not program:
        program = os.path.expandvars(r"%ProgramFiles%\RenderDoc\renderdoccmd.exe")
    if not program:
        return None
    directory = os.path.dirname(os.path.realpath(program))
    for relative in (".", "../lib", "../lib64", "../lib/renderdoc", "../lib64/renderdoc"):
        if os.path.exists(path := os.path.normpath(f"{directory}/{relative}/{_LIBRARY_NAME}")):
            return path
    return None


def get_preload_environment() -> dict[str, str]:
    """Return the variables to start the program with. On Linux, RenderDoc must be loaded first."""
    path = _find_library()
    if path is None or sys.platform != "linux":
        return {}
    return {"LD_PRELOAD": ":".join(filter(None, (path, os.environ.get("LD_PRELOAD"))))}


def connect_library(recording: Recording) -> None:
    global _controller
    try:
        path = _find_library() if sys.platform == "win32" else None
        library = ctypes.CDLL(path or _LIBRARY_NAME, getattr(os, "RTLD_NOLOAD", 0))
    except OSError:
        _report_failure("it does not run on macOS" if sys.platform == "darwin" else _INSTALL_HINT)
        return
    table = ctypes.POINTER(ctypes.c_size_t)()
    if not library.RENDERDOC_GetAPI(_API_VERSION, ctypes.byref(table)):
        _report_failure("install version 1.4 or later")
        return
    recording.patcher.patch_environment("ENABLE_VULKAN_RENDERDOC_CAPTURE", "1")
    api = {
        name: NativeFunction(table[index], signature, False)
        for name, (index, signature) in _API_FUNCTIONS.items()
    }
    output = recording.output
    stem = output.path.removesuffix(capture_paths.SUFFIX) if output else "capture"
    _controller = _CaptureController(api, os.path.abspath(stem))
    recording.patcher.add_cleanup(_disconnect_library)
    state.write_metadata(RenderDocStatus(None))


def _disconnect_library() -> None:
    global _controller
    _controller = None


def _report_failure(reason: str) -> None:
    state.write_metadata(RenderDocStatus(reason))
    errors.warn_once(f"RenderDoc is not loaded: {reason}.")


class _CaptureController:
    def __init__(self, api: dict[str, NativeFunction], path_stem: str) -> None:
        self.pending_trigger: RenderDocTrigger | None = None
        self._api = api
        self._path_stem = path_stem
        self._active_capture: tuple[int, RenderDocTrigger] | None = None
        self._hitch_capture_count = 0
        self._cooldown_end_frame = _COOLDOWN_FRAMES
        # Disable RenderDoc's hotkeys and on-screen text, so that the game is unchanged.
        api["SetCaptureKeys"].call_target((0, 0))
        api["MaskOverlayBits"].call_target((0, 0))
        frame_hooks.after_frame.add(self._on_frame_end)

    def _on_frame_end(self) -> None:
        series = frames.main_series
        frame = series.recent[-1]
        if self._active_capture:
            self._finish_capture(*self._active_capture)
            self._cooldown_end_frame = series.count + _COOLDOWN_FRAMES
        elif (
            is_hitch(
                frame.end - frame.start,
                state.convert_to_ticks(state.budget_ns),
                series.typical_frame_ticks,
            )
            and series.count > self._cooldown_end_frame
            and self._hitch_capture_count < _MAX_HITCH_CAPTURES
        ):
            self._hitch_capture_count += 1
            self.pending_trigger = RenderDocTrigger.HITCH
        if self.pending_trigger:
            self._active_capture, self.pending_trigger = (series.count, self.pending_trigger), None
            template = ctypes.create_string_buffer(os.fsencode(f"{self._path_stem}-{series.count}"))
            with pacing.OverheadZone("RenderDoc capture"):
                self._api["SetCaptureFilePathTemplate"].call_target((ctypes.addressof(template),))
                self._api["StartFrameCapture"].call_target((0, 0))

    def _finish_capture(self, frame_number: int, trigger: RenderDocTrigger) -> None:
        self._active_capture = None
        with pacing.OverheadZone("RenderDoc capture"):
            is_saved = self._api["EndFrameCapture"].call_target((0, 0)) & 0xFF
        path = ctypes.create_string_buffer(8192)
        if is_saved:
            last_index = (self._api["GetNumCaptures"].call_target(()) & 0xFFFF) - 1
            self._api["GetCapture"].call_target((last_index, ctypes.addressof(path), 0, 0))
        file_name = os.path.basename(os.fsdecode(path.value))
        state.write_metadata(RenderDocCapture(frame_number, trigger, file_name))
