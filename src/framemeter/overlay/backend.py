"""The base class of the engines' overlay backends. It is public as `adapter.OverlayBackend`."""

from typing import Any

TYPE_CHECKING = False  # the controller is imported only by a recording with hotkeys or an overlay
if TYPE_CHECKING:
    from framemeter.overlay.controller import Controller


class OverlayBackend:
    """Draws the overlay in an engine's window, and passes the engine's input to `self.overlay`.

    A recording with hotkeys or an overlay creates one instance, after the program has imported
    `required_module` if that is set.
    """

    required_module: str | None = None

    def __init__(self, overlay: Controller) -> None:
        self.overlay = overlay

    def draw(self, window: Any) -> None:
        """Draw the visible overlay just before a present. `window` is its first argument."""
        raise NotImplementedError(f"{type(self).__name__} must define draw(window)")

    def erase(self) -> None:
        """Remove whatever `draw` left on the screen, once the overlay is hidden."""

    def close(self) -> None:
        """Undo any change to the engine, when the recording stops."""
