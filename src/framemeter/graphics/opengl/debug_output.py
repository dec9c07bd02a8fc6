"""Receives an OpenGL context's debug output, and forwards it to the program's own callback."""

import ctypes

from framemeter.graphics.opengl.gl_driver import GLDriver, get_pointer_value
from framemeter.graphics.validation import ValidationLog
from framemeter.instrumentation import trampolines
from framemeter.instrumentation.cpython_compat import c_api

_SOURCE = "OpenGL's debug output"
_DEBUG_OUTPUT = 0x92E0
_DEBUG_OUTPUT_SYNCHRONOUS = 0x8242
_CALLBACK_FUNCTION = 0x8244
_CALLBACK_USER_PARAM = 0x8245
_SOURCE_THIRD_PARTY = 0x8249
_TYPE_ERROR = 0x824C
_TYPE_PERFORMANCE = 0x8250
_TYPE_MARKER = 0x8268
_SEVERITY_HIGH = 0x9146
_SEVERITY_NOTIFICATION = 0x826B
_SEVERITY_NAMES = {_TYPE_ERROR: "error", _TYPE_PERFORMANCE: "performance"}
_TEST_MESSAGE = b"framemeter is listening"
_CALLBACK = trampolines.PROTOTYPE(None, *[ctypes.c_uint] * 4, ctypes.c_int, *[ctypes.c_void_p] * 2)


def create_debug_output(driver: GLDriver, log: ValidationLog) -> DebugOutput | None:
    if driver.has_feature("4.3", "GL_KHR_debug"):
        return DebugOutput(driver, log)
    log.report_source(
        _SOURCE,
        f"{driver.renderer} lacks it. Install a driver with desktop OpenGL 4.3 or GL_KHR_debug",
    )
    return None


class DebugOutput:
    def __init__(self, driver: GLDriver, log: ValidationLog) -> None:
        self._log = log
        self._has_received_test = False
        self._program_callback = (0, 0)  # its address, and its user parameter
        self._get_pointer = driver.load_function("glGetPointerv", "vup")
        self._set_callback = driver.load_function("glDebugMessageCallback", "vpp")
        self._callback = _CALLBACK(self._on_message)
        # The context may outlive the recording, and need not be current when the recording ends.
        c_api.keep_alive(self)
        for capability in (_DEBUG_OUTPUT, _DEBUG_OUTPUT_SYNCHRONOUS):
            driver.load_function("glEnable", "vu")(capability)
        self.install_callback()
        text = (len(_TEST_MESSAGE), get_pointer_value(_TEST_MESSAGE))
        insert_message = driver.load_function("glDebugMessageInsert", "vuuuuip")
        insert_message(_SOURCE_THIRD_PARTY, _TYPE_MARKER, 0, _SEVERITY_HIGH, *text)
        reason = "the driver did not deliver a test message. Ask for a debug context"
        log.report_source(_SOURCE, None if self._has_received_test else reason)

    def install_callback(self) -> None:
        """Install the callback, in front of any that the program has set since the last call."""
        current = self._query_pointer(_CALLBACK_FUNCTION)
        if current != get_pointer_value(self._callback):
            self._program_callback = (current, self._query_pointer(_CALLBACK_USER_PARAM))
            self._set_callback(get_pointer_value(self._callback), 0)

    def _query_pointer(self, parameter: int) -> int:
        value = ctypes.c_ssize_t()
        self._get_pointer(parameter, ctypes.addressof(value))
        return value.value

    def _on_message(
        self, source: int, kind: int, id: int, severity: int, length: int, address: int, _: int
    ) -> None:
        try:
            text = ctypes.string_at(address, length)
            if text == _TEST_MESSAGE:
                self._has_received_test = True
                return
            is_problem = severity != _SEVERITY_NOTIFICATION or kind == _TYPE_ERROR
            if is_problem and not self._log.is_closed:
                name = _SEVERITY_NAMES.get(kind, "warning")
                self._log.add_message(
                    "OpenGL", name, text.decode(errors="replace"), is_synchronous=True
                )
            callback, parameter = self._program_callback
            if callback:
                _CALLBACK(callback)(source, kind, id, severity, length, address, parameter)
        except BaseException as error:
            trampolines.contain_error(error)
