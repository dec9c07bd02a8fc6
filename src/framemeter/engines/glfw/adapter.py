"""The adapter for glfw, whether the program draws with PyOpenGL, moderngl or another library."""

from framemeter.adapter import EngineAdapter, Present, Wait

adapter = EngineAdapter(
    "glfw",
    [
        # A window is a ctypes pointer, and several objects may hold the same address.
        Present("glfw:_glfw.glfwSwapBuffers", get_window_id=bytes),
        Wait("glfw:_glfw.glfwWaitEvents"),
        Wait("glfw:_glfw.glfwWaitEventsTimeout"),
    ],
    version="glfw:__version__",
    overlay=f"{__package__}.overlay:GlfwBackend",
)
