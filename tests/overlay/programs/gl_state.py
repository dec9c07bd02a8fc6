"""Sets unusual OpenGL state, draws the overlay, and prints the changed state and a pixel."""

import ctypes
import json
import sys

import glfw

import framemeter as fm
from framemeter.graphics.opengl import gl_driver
from framemeter.recorder.tracing import frame_hooks

profile = sys.argv[1]
glfw.init()
if profile == "es":
    glfw.window_hint(glfw.CLIENT_API, glfw.OPENGL_ES_API)
if profile in ("es", "core"):
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
if profile == "core":
    glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
has_gl3, desktop = profile != "2.1", profile != "es"


def call_gl(name, *arguments):
    return ctypes.CFUNCTYPE(ctypes.c_int)(
        gl_driver.get_current_context()[0].find_function_address(f"gl{name}")
    )(*arguments)


def bind_new_object(object_type, *target):
    name = ctypes.c_int()
    call_gl(f"Gen{object_type}s", 1, ctypes.byref(name))
    call_gl(f"Bind{object_type}", *target, name)


def get_integers(name):
    values = (ctypes.c_int * 4)()
    call_gl("GetIntegerv", name, values)
    return values[:]


# Culling, depth, stencil, blending and scissor; then discard; then the logic op.
CAPABILITIES = [0xB44, 0xB71, 0xB90, 0xBE2, 0xC11] + [0x8C89] * has_gl3 + [0xBF2] * desktop
UNPACK_PARAMETERS = {0xCF2: 7, 0xCF3: 3, 0xCF4: 5, 0xCF5: 8}
# Viewport, colour mask, unit, unpack buffer and program; framebuffer, vertex array; polygon mode.
CHECKED_STATE = [*CAPABILITIES, *UNPACK_PARAMETERS, 0xBA2, 0xC23, 0x84E0, 0x88EF, 0x8B8D]
CHECKED_STATE += [0x8CA6, 0x85B5] * has_gl3 + [0xB40] * desktop


def set_unusual_state():
    for capability in CAPABILITIES:
        call_gl("Enable", capability)
    for name, value in UNPACK_PARAMETERS.items():
        call_gl("PixelStorei", name, value)
    call_gl("CullFace", 0x408)
    call_gl("DepthFunc", 0x200)
    call_gl("StencilFunc", 0x200, 0, 0)
    call_gl("BlendFunc", 0, 1)
    call_gl("Scissor", 0, 0, 1, 1)
    call_gl("Viewport", 3, 4, 5, 6)
    call_gl("ColorMask", 0, 1, 0, 1)
    bind_new_object("Texture", 0xDE1)
    bind_new_object("Buffer", 0x88EC)
    if has_gl3:
        bind_new_object("Sampler", 0)
        bind_new_object("VertexArray")
        bind_new_object("Framebuffer", 0x8CA9)
    if desktop:
        call_gl("LogicOp", 0x1500)
        call_gl("PolygonMode", 0x408, 0x1B00)
    call_gl("ActiveTexture", 0x84C3)


def read_state():
    state = {name: get_integers(name) for name in CHECKED_STATE}
    call_gl("ActiveTexture", 0x84C0)
    state |= {name: get_integers(name) for name in [0x8069] + [0x8919] * has_gl3}
    call_gl("ActiveTexture", state[0x84E0][0])
    return state


def read_pixel():
    pixel = (ctypes.c_ubyte * 4)()
    call_gl("ReadPixels", 11, 300 - 11, 1, 1, 0x1908, 0x1401, pixel)
    return pixel[:3]


fm.show_overlay()
pixels, changed, errors = [], [], []
# The second window has a new context, in which the overlay's old object names are invalid.
for _ in range(2):
    window = glfw.create_window(400, 300, "", None, None)
    glfw.make_context_current(window)
    glfw.swap_buffers(window)
    glfw.swap_buffers(window)
    call_gl("Clear", 0x4000)
    set_unusual_state()
    before = read_state()
    fm.show_overlay(False)
    fm.show_overlay()  # so that the canvas is uploaded again
    # Run the hooks without the swap, after which the pixels could not be read.
    frame_hooks.before_present.call(glfw._glfw.glfwSwapBuffers, window)
    pixels.append(read_pixel())
    changed += [hex(name) for name, value in read_state().items() if value != before[name]]
    errors.append(call_gl("GetError"))
    glfw.destroy_window(window)
glfw.terminate()
print(json.dumps({"pixels": pixels, "changed": changed, "errors": errors}))
