"""Skips the redundant OpenGL state calls of pyglet, arcade and PyOpenGL."""

from framemeter.instrumentation.import_hooks import when_imported
from framemeter.render.gl_filter.controller import BINDINGS, filter_controller


class GLFilter:
    """The running filter. In a `with` statement it stops at the end of the block."""

    @property
    def calls(self) -> int:
        """The number of state calls that the filter has checked since it was started."""
        return filter_controller.state.call_count

    @property
    def skipped(self) -> int:
        """The number of checked calls that did not reach OpenGL."""
        return filter_controller.state.skipped_count

    @property
    def obstacle(self) -> str | None:
        """The reason that the filter passes every call on, or None while it filters."""
        return filter_controller.disabled_reason

    def forget(self) -> None:
        """Discard the known state. Call this after other code, such as C code, has changed it."""
        filter_controller.state.invalidate_model()

    def stop(self) -> None:
        filter_controller.stop()

    def __enter__(self) -> GLFilter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def filter_gl() -> GLFilter:
    """Start the filter for the whole process, unless it is running. A window must be open."""
    filter_controller.start()
    if not filter_controller.has_binding:
        filter_controller.stop()
        raise RuntimeError(
            "there are no OpenGL calls to filter: call filter_gl() after opening a pyglet or "
            "arcade window, or after importing OpenGL.GL"
        )
    return GLFilter()


def enable_for_recording(recording: object) -> None:
    """Implement `--filter-gl`: start the filter once the program imports a supported library."""
    for binding in BINDINGS:
        when_imported(binding.module_name, lambda _: filter_controller.start())
