"""The adapter for moderngl-window. On pyglet, glfw or pygame, that engine supplies the present."""

from framemeter.adapter import DrawPhase, EngineAdapter, Loader, Present

_OTHER_BACKENDS = ("headless", "sdl2", "tk", "pyqt5", "pyside2")
_RESOURCES = "texture_2d texture_array program compute_shader scene text json binary".split()

adapter = EngineAdapter(
    "moderngl-window",
    [
        *(
            Present(f"moderngl_window.context.{backend}.window:Window.swap_buffers")
            for backend in _OTHER_BACKENDS
        ),
        DrawPhase("moderngl_window:BaseWindow.render", optional=True),
        *(
            Loader(f"moderngl_window:WindowConfig.load_{resource}", finding=None, optional=True)
            for resource in _RESOURCES
        ),
    ],
    version="moderngl_window:__version__",
)
