"""Makes calls that could mislead the filter, and checks each result with the driver."""

import ctypes
import sys
import threading

import framemeter as fm
from framemeter.render import filter_gl

if sys.argv[1] == "pyglet":
    import pyglet

    pyglet.options.debug_gl = sys.argv[2] == "checked"
    from pyglet.gl import gl_compat as gl

    def open_window():
        return pyglet.window.Window(8, 8, config=pyglet.gl.Config(major_version=2))

    switch_to, close = pyglet.window.Window.switch_to, pyglet.window.Window.close
else:
    import glfw
    import OpenGL

    OpenGL.ERROR_CHECKING = sys.argv[2] == "checked"
    from OpenGL import GL as gl

    def open_window():
        window = glfw.create_window(8, 8, "", None, None)
        switch_to(window)
        return window

    glfw.init()
    switch_to, close = glfw.make_context_current, glfw.destroy_window

first_window = open_window()
native_gl = ctypes.CDLL("libGL.so.1")
enable = gl.glEnable  # a name from before the filter, already linked
enable(gl.GL_DITHER)
gl_filter = filter_gl()


def query_integer(parameter):
    result = (ctypes.c_int * 4)()
    native_gl.glGetIntegerv(parameter, result)
    return result[0]


def create_name(generate):
    name = (ctypes.c_uint * 1)()
    generate(1, name)
    return name


def call_expecting_error(function, *arguments):
    try:
        function(*arguments)
    except Exception:
        assert sys.argv[2] == "checked"
    else:
        assert native_gl.glGetError()


def check_blend_is_reenabled(disable_blend):
    enable(gl.GL_BLEND)
    disable_blend()
    assert not query_integer(gl.GL_BLEND)
    enable(gl.GL_BLEND)
    assert query_integer(gl.GL_BLEND), disable_blend


def is_filtering():
    before = gl_filter.skipped
    for _ in range(40):
        enable(gl.GL_BLEND)
    return gl_filter.skipped - before > 20


def disable_natively():
    native_gl.glDisable(gl.GL_BLEND)
    gl_filter.forget()


def pop_attributes():
    gl.glDisable(gl.GL_BLEND)
    gl.glPushAttrib(gl.GL_ENABLE_BIT)
    enable(gl.GL_BLEND)
    gl.glPopAttrib()


def call_display_list():
    gl.glNewList(1, gl.GL_COMPILE)
    gl.glDisable(gl.GL_BLEND)
    gl.glEndList()
    enable(gl.GL_BLEND)
    gl.glCallList(1)


def compile_display_list():
    gl.glDisable(gl.GL_BLEND)
    gl.glNewList(2, gl.GL_COMPILE)
    enable(gl.GL_BLEND)
    gl.glEndList()


def enable_inside_primitive():
    gl.glDisable(gl.GL_BLEND)
    gl.glBegin(gl.GL_POINTS)
    enable(gl.GL_BLEND)
    call_expecting_error(gl.glEnd)


def disable_one_draw_buffer():
    gl.glDisablei(gl.GL_BLEND, 0)


def create_second_context():
    global second_window
    second_window = open_window()


def switch_contexts():
    gl.glDisable(gl.GL_BLEND)
    switch_to(first_window)
    enable(gl.GL_BLEND)
    switch_to(second_window)


def recreate_second_context():
    close(second_window)
    create_second_context()


assert is_filtering()
for disable_blend in (
    disable_natively,
    pop_attributes,
    call_display_list,
    compile_display_list,
    disable_one_draw_buffer,
):
    check_blend_is_reenabled(disable_blend)
for disable_blend in (create_second_context, switch_contexts, *[recreate_second_context] * 3):
    check_blend_is_reenabled(disable_blend)
if sys.argv[1:] != ["pyglet", "checked"]:  # pyglet's glGetError is itself an error there
    check_blend_is_reenabled(enable_inside_primitive)

# A name that is deleted, and then used again.
name = create_name(gl.glGenTextures)
gl.glBindTexture(gl.GL_TEXTURE_2D, name[0])
gl.glDeleteTextures(1, name)
gl.glBindTexture(gl.GL_TEXTURE_2D, name[0])
assert query_integer(gl.GL_TEXTURE_BINDING_2D) == name[0]

# After a failed selection, the next call applies to the previous selection.
gl.glActiveTexture(gl.GL_TEXTURE1)
gl.glBindTexture(gl.GL_TEXTURE_2D, name[0])
call_expecting_error(gl.glActiveTexture, 7)
gl.glBindTexture(gl.GL_TEXTURE_2D, 0)
gl.glActiveTexture(gl.GL_TEXTURE1)
gl.glBindTexture(gl.GL_TEXTURE_2D, name[0])
assert query_integer(gl.GL_TEXTURE_BINDING_2D) == name[0]

# A uniform's array is the same object each time, and only its contents differ.
source = ctypes.c_char_p(
    b"uniform float a[2]; void main() { gl_Position = vec4(a[0], a[1], 0, 1); }"
)
program, shader = native_gl.glCreateProgram(), native_gl.glCreateShader(gl.GL_VERTEX_SHADER)
native_gl.glShaderSource(shader, 1, ctypes.byref(source), None)
native_gl.glCompileShader(shader)
native_gl.glAttachShader(program, shader)
call_expecting_error(gl.glUseProgram, program)
gl.glLinkProgram(program)
gl.glUseProgram(program)
assert query_integer(gl.GL_CURRENT_PROGRAM) == program
values, stored = (ctypes.c_float * 2)(), ctypes.c_float()
for data in (values, ctypes.cast(values, ctypes.POINTER(ctypes.c_float))):
    for values[1] in (1, 1, 2, 1):
        gl.glUniform1fv(0, 2, data)
        native_gl.glGetUniformfv(program, 1, ctypes.byref(stored))
        assert stored.value == values[1]

# A recording starts and stops while the filter runs.
with fm.record("out.fmeter", gpu=True):
    for _ in range(20):
        assert is_filtering()
        fm.frame()
assert is_filtering()
check_blend_is_reenabled(disable_one_draw_buffer)
gl_filter.stop()
assert not is_filtering()
check_blend_is_reenabled(lambda: native_gl.glDisable(gl.GL_BLEND))

filter_gl()
assert is_filtering() and gl_filter.obstacle is None
thread = threading.Thread(target=gl.glDisable, args=(gl.GL_BLEND,))
thread.start()
thread.join()
assert not is_filtering() and "thread" in gl_filter.obstacle
