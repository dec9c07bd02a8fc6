"""Draws a canvas in the current OpenGL context, and restores that context's state.

The calls use separate function pointers, so they are not counted or validated as the program's.
"""

import ctypes
import re
from typing import Any

from framemeter.graphics.opengl import gl_driver
from framemeter.overlay.canvas import Canvas
from framemeter.overlay.colors import PALETTE, RAMP_LENGTH
from framemeter.overlay.errors import CannotDrawError

TRIANGLES, FRONT_AND_BACK, FILL, VERSION = 0x4, 0x408, 0x1B02, 0x1F02
CULL_FACE, DEPTH_TEST, STENCIL_TEST, BLEND, SCISSOR_TEST = 0xB44, 0xB71, 0xB90, 0xBE2, 0xC11
COLOR_LOGIC_OP, RASTERIZER_DISCARD, FRAMEBUFFER_SRGB = 0xBF2, 0x8C89, 0x8DB9
POLYGON_MODE, VIEWPORT, COLOR_WRITEMASK = 0xB40, 0xBA2, 0xC23
TEXTURE_2D, TEXTURE0, ACTIVE_TEXTURE, TEXTURE_BINDING_2D = 0xDE1, 0x84C0, 0x84E0, 0x8069
MAG_FILTER, MIN_FILTER, NEAREST, SAMPLER_BINDING = 0x2800, 0x2801, 0x2600, 0x8919
UNSIGNED_BYTE, RED, LUMINANCE, R8 = 0x1401, 0x1903, 0x1909, 0x8229
UNPACK_ROW_LENGTH, UNPACK_SKIP_ROWS, UNPACK_SKIP_PIXELS, UNPACK_ALIGNMENT = range(0xCF2, 0xCF6)
UNPACK_BUFFER, UNPACK_BUFFER_BINDING = 0x88EC, 0x88EF
DRAW_FRAMEBUFFER, DRAW_FRAMEBUFFER_BINDING, VERTEX_ARRAY_BINDING = 0x8CA9, 0x8CA6, 0x85B5
FRAGMENT_SHADER, VERTEX_SHADER = 0x8B30, 0x8B31
DELETE_STATUS, LINK_STATUS, CURRENT_PROGRAM = 0x8B80, 0x8B82, 0x8B8D

_UNPACK_PARAMETERS = {
    UNPACK_ROW_LENGTH: 0,
    UNPACK_SKIP_ROWS: 0,
    UNPACK_SKIP_PIXELS: 0,
    UNPACK_ALIGNMENT: 1,
}
_RESULT_TYPES: dict[str, Any] = {
    "GetString": ctypes.c_char_p,
    **dict.fromkeys(("IsEnabled", "IsProgram", "IsVertexArray"), ctypes.c_ubyte),
}
_SAMPLER_UNIFORM = b"framemeter_canvas"
_VERTEX_SOURCE = """
#if __VERSION__ < 130
#define corner gl_Vertex.xy
varying vec2 uv;
#else
#define corner vec2(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0)
out vec2 uv;
#endif
void main() {
    uv = vec2(0.5 + 0.5 * corner.x, 0.5 - 0.5 * corner.y);
    gl_Position = vec4(corner, 0.0, 1.0);
}
"""
_FRAGMENT_SOURCE = """
#if __VERSION__ < 130
#define color gl_FragColor
#define texture texture2D
varying vec2 uv;
#else
precision highp float;
in vec2 uv;
out vec4 color;
#endif
uniform sampler2D framemeter_canvas;
const vec3 ramp_ends[] = vec3[](RAMP_ENDS);
void main() {
    float index = floor(texture(framemeter_canvas, uv).r * 255.0 + 0.5);
    float ramp = floor(index / RAMP_LENGTH);
    float ramp_step = (index - ramp * RAMP_LENGTH) / (RAMP_LENGTH - 1.0);
    color = vec4(mix(RAMP_START, ramp_ends[int(ramp)], ramp_step) / 255.0, 1.0);
}
"""


class _GLFunctions:
    """Resolves `gl<name>` when the attribute `name` is first read."""

    def __init__(self, system: gl_driver.WindowSystem) -> None:
        self._system = system

    def __getattr__(self, name: str) -> Any:
        address = self._system.find_function_address(f"gl{name}")
        if not address:
            raise CannotDrawError(f"this OpenGL has no gl{name}")
        # PYFUNCTYPE keeps the GIL. Releasing it would let another thread stall the frame.
        function = ctypes.PYFUNCTYPE(_RESULT_TYPES.get(name, ctypes.c_int))(address)
        setattr(self, name, function)
        return function


class _CanvasRenderer:
    """The shader program, texture and vertex array of one context."""

    def __init__(self, system: gl_driver.WindowSystem) -> None:
        self._gl = gl = _GLFunctions(system)
        self._result_buffer = (ctypes.c_int * 4)()
        self._uploaded_version: tuple[Canvas, int] | None = None
        description = (gl.GetString(VERSION) or b"").decode(errors="replace")
        match = re.search(r"(\d+)\.(\d+)", description)
        version = (int(match[1]), int(match[2])) if match else (0, 0)
        self._is_desktop = is_desktop = not description.startswith("OpenGL ES")
        if version < ((2, 1) if is_desktop else (3, 0)):
            raise CannotDrawError(
                f"it needs OpenGL 2.1 or ES 3.0, and this is {description or 'neither'}"
            )
        # macOS provides 2.1 to a program that does not request a core profile.
        self._has_gl3 = version >= (3, 0)
        self._has_samplers = version >= (3, 3) or not is_desktop
        self._capabilities = [CULL_FACE, DEPTH_TEST, STENCIL_TEST, BLEND, SCISSOR_TEST]
        self._capabilities += [RASTERIZER_DISCARD] * self._has_gl3 + [COLOR_LOGIC_OP] * is_desktop
        self._capabilities += [FRAMEBUFFER_SRGB] * (self._has_gl3 and is_desktop)
        glsl_version = "150" if version >= (3, 2) else "130" if self._has_gl3 else "120"
        self._program = self._link_program(glsl_version if is_desktop else "300 es")
        self._texture = self._generate_name(gl.GenTextures)
        self._vertex_array = self._generate_name(gl.GenVertexArrays) if self._has_gl3 else 0

    def _generate_name(self, gen_function: Any) -> int:
        gen_function(1, self._result_buffer)
        return int(self._result_buffer[0])

    def _link_program(self, glsl_version: str) -> int:
        gl = self._gl
        ramp_ends = ", ".join(f"vec3{color}" for color in PALETTE[RAMP_LENGTH - 1 :: RAMP_LENGTH])
        fragment = _FRAGMENT_SOURCE.replace("RAMP_ENDS", ramp_ends)
        fragment = fragment.replace("RAMP_START", f"vec3{PALETTE[0]}")
        fragment = fragment.replace("RAMP_LENGTH", f"{RAMP_LENGTH}.0")
        program: int = gl.CreateProgram()
        for shader_type, source in ((VERTEX_SHADER, _VERTEX_SOURCE), (FRAGMENT_SHADER, fragment)):
            shader = gl.CreateShader(shader_type)
            text = ctypes.c_char_p(f"#version {glsl_version}{source}".encode())
            gl.ShaderSource(shader, 1, ctypes.byref(text), None)
            gl.CompileShader(shader)
            gl.AttachShader(program, shader)
            gl.DeleteShader(shader)
        gl.LinkProgram(program)
        if not self._get_program_flag(program, LINK_STATUS):
            gl.DeleteProgram(program)
            raise CannotDrawError("the driver failed to link its shader")
        return program

    def _get_program_flag(self, program: int, parameter: int) -> bool:
        self._gl.GetProgramiv(program, parameter, self._result_buffer)
        return bool(self._result_buffer[0])

    def _get_integer(self, name: int) -> int:
        self._gl.GetIntegerv(name, self._result_buffer)
        return int(self._result_buffer[0])

    def _get_four_integers(self, name: int) -> list[int]:
        self._gl.GetIntegerv(name, self._result_buffer)
        return self._result_buffer[:]

    def is_valid(self) -> bool:
        """In a new context, the object names are invalid or refer to the program's objects."""
        gl, program = self._gl, self._program
        return bool(
            gl.IsProgram(program)
            and self._get_program_flag(program, LINK_STATUS)
            and gl.GetUniformLocation(program, _SAMPLER_UNIFORM) >= 0
            and (not self._has_gl3 or gl.IsVertexArray(self._vertex_array))
        )

    def draw(self, canvas: Canvas, window_height: int) -> None:
        gl, get_integer = self._gl, self._get_integer
        program = get_integer(CURRENT_PROGRAM)
        if program and self._get_program_flag(program, DELETE_STATUS):
            raise CannotDrawError(
                "the program's current shader is flagged for deletion and would be lost"
            )
        restore_calls: list[tuple[Any, ...]] = [(gl.UseProgram, program)]
        try:
            gl.UseProgram(self._program)
            self._reset_pipeline_state(restore_calls)
            restore_calls.append((gl.Viewport, *self._get_four_integers(VIEWPORT)))
            bottom = window_height - canvas.top - canvas.height
            gl.Viewport(canvas.left, bottom, canvas.width, canvas.height)
            restore_calls.append((gl.BindTexture, TEXTURE_2D, get_integer(TEXTURE_BINDING_2D)))
            gl.BindTexture(TEXTURE_2D, self._texture)
            if self._uploaded_version != (canvas, canvas.version):
                self._upload_canvas(canvas, restore_calls)
            if self._has_gl3:
                restore_calls.append((gl.BindVertexArray, get_integer(VERTEX_ARRAY_BINDING)))
                gl.BindVertexArray(self._vertex_array)
                gl.DrawArrays(TRIANGLES, 0, 3)
            else:
                gl.Recti(-1, -1, 1, 1)
        finally:
            for function, *arguments in reversed(restore_calls):
                function(*arguments)

    def _reset_pipeline_state(self, restore_calls: list[tuple[Any, ...]]) -> None:
        gl, get_integer = self._gl, self._get_integer
        for capability in filter(gl.IsEnabled, self._capabilities):
            if capability == BLEND and self._has_gl3 and self._is_desktop:
                # Blending is enabled separately for each draw buffer.
                restore_calls.append((gl.Enablei, BLEND, 0))
                gl.Disablei(BLEND, 0)
            else:
                restore_calls.append((gl.Enable, capability))
                gl.Disable(capability)
        if self._has_gl3 and (framebuffer := get_integer(DRAW_FRAMEBUFFER_BINDING)):
            restore_calls.append((gl.BindFramebuffer, DRAW_FRAMEBUFFER, framebuffer))
            gl.BindFramebuffer(DRAW_FRAMEBUFFER, 0)
        if not all(mask := self._get_four_integers(COLOR_WRITEMASK)):
            restore_calls.append((gl.ColorMask, *mask))
            gl.ColorMask(1, 1, 1, 1)
        if self._is_desktop and (mode := get_integer(POLYGON_MODE)) != FILL:
            restore_calls.append((gl.PolygonMode, FRONT_AND_BACK, mode))
            gl.PolygonMode(FRONT_AND_BACK, FILL)
        if (unit := get_integer(ACTIVE_TEXTURE)) != TEXTURE0:
            restore_calls.append((gl.ActiveTexture, unit))
            gl.ActiveTexture(TEXTURE0)
        if self._has_samplers and (sampler := get_integer(SAMPLER_BINDING)):
            restore_calls.append((gl.BindSampler, 0, sampler))
            gl.BindSampler(0, 0)

    def _upload_canvas(self, canvas: Canvas, restore_calls: list[tuple[Any, ...]]) -> None:
        gl = self._gl
        for name, required_value in _UNPACK_PARAMETERS.items():
            if (value := self._get_integer(name)) != required_value:
                restore_calls.append((gl.PixelStorei, name, value))
                gl.PixelStorei(name, required_value)
        if buffer := self._get_integer(UNPACK_BUFFER_BINDING):
            restore_calls.append((gl.BindBuffer, UNPACK_BUFFER, buffer))
            gl.BindBuffer(UNPACK_BUFFER, 0)
        internal_format, pixel_format = (R8, RED) if self._has_gl3 else (LUMINANCE, LUMINANCE)
        size, pixels = (canvas.width, canvas.height), bytes(canvas.pixels)
        gl.TexParameteri(TEXTURE_2D, MIN_FILTER, NEAREST)
        gl.TexParameteri(TEXTURE_2D, MAG_FILTER, NEAREST)
        # Allocate new storage: updating the old would wait for the frames that still read it.
        gl.TexImage2D(TEXTURE_2D, 0, internal_format, *size, 0, pixel_format, UNSIGNED_BYTE, pixels)
        self._uploaded_version = (canvas, canvas.version)


# This outlives a recording, since its objects can be deleted only while their context is current.
_renderer: _CanvasRenderer | None = None


def draw_canvas(canvas: Canvas, window_height: int) -> None:
    global _renderer
    if not (current := gl_driver.get_current_context()):
        return
    if _renderer is None or not _renderer.is_valid():
        _renderer = _CanvasRenderer(current[0])
    _renderer.draw(canvas, window_height)
