"""The overlay backend for pygame's surfaces, SDL renderers and OpenGL windows."""

import sys
from typing import Any

from framemeter.adapter import OverlayBackend
from framemeter.engines.pygame.overlay_input import EventFilter
from framemeter.overlay.controller import Controller
from framemeter.overlay.errors import CannotDrawError
from framemeter.recorder.tracing import frame_hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.overlay.canvas import Canvas


class PygameBackend(OverlayBackend):
    """On a surface, it saves the covered region, draws, and restores it after the present."""

    def __init__(self, overlay: Controller) -> None:
        super().__init__(overlay)
        self._pygame = sys.modules["pygame"]
        # The canvas as a surface or a texture, and what that was converted from and for.
        self._image: Any = None
        self._image_key: tuple[object, ...] = ()
        self._covered_region: Any = None
        self._saved_pixels: Any = None
        self._has_restore_hook = False
        self._displayed_rect: Any = None
        EventFilter(overlay).install_filters()

    def draw(self, window: Any) -> None:
        if not any(map(_is_window_class, type(window).__mro__)):
            # `display.flip` has no argument, and `display.update` may have rectangles.
            if (screen := self._pygame.display.get_surface()) is not None:
                self._draw_on_display(screen, is_full_update=window is sys.monitoring.MISSING)
        elif self.overlay.primary_window.record_present(id(window)):
            if hasattr(window, "draw_color"):
                self._draw_with_renderer(window)
            elif window.opengl:
                self.overlay.draw_with_opengl(*window.size)
            else:
                self._draw_on_surface(window.get_surface())

    def _draw_on_display(self, screen: Any, is_full_update: bool) -> None:
        display = self._pygame.display
        if self._uses_opengl(screen):
            self.overlay.draw_with_opengl(*display.get_window_size())
            return
        rect = self._draw_on_surface(screen)
        if not (is_full_update or self._is_scaled()):
            # The program is about to update only the rectangles that it changed.
            display.update([rect, self._displayed_rect])
        self._displayed_rect = rect

    def _is_scaled(self) -> bool:
        """A SCALED window has no flag to test. Each update of it is whole and waits for vsync."""
        return self._pygame.display._get_renderer_info() is not None

    def _uses_opengl(self, screen: Any) -> bool:
        """The OPENGL flag is also set when SDL itself shows a plain surface through OpenGL."""
        if screen.get_flags() & self._pygame.OPENGL and not self._is_scaled():
            try:
                self._pygame.display.update(None)
            except self._pygame.error:
                return True
        return False

    def _draw_with_renderer(self, renderer: Any) -> None:
        canvas = self.overlay.render(*renderer.get_viewport().size)
        if self._update_image_key(canvas, renderer):
            texture_class = sys.modules[type(renderer).__module__].Texture
            self._image = texture_class.from_surface(renderer, self._create_surface(canvas))
        self._image.draw(dstrect=(canvas.left, canvas.top, canvas.width, canvas.height))

    def _draw_on_surface(self, screen: Any) -> Any:
        """Return the rectangle that was drawn."""
        if screen.get_locked():
            raise CannotDrawError("the window's surface is locked, as by a pixel array")
        canvas = self.overlay.render(*screen.get_size())
        if self._update_image_key(canvas, screen.get_masks()):
            self._image = self._create_surface(canvas).convert(screen)
        rect = self._pygame.Rect(canvas.left, canvas.top, canvas.width, canvas.height)
        # A subsurface has its own clip rectangle, so the program's is not changed.
        region = screen.subsurface(rect)
        saved_pixels = region.copy()
        saved_pixels.set_colorkey(None)
        saved_pixels.set_alpha(None)
        self._covered_region, self._saved_pixels = region, saved_pixels
        if not self._has_restore_hook:
            self._has_restore_hook = True
            frame_hooks.after_present.add(self._restore_region)
        region.blit(self._image, (0, 0))
        return rect

    def _update_image_key(self, canvas: Canvas, target_format: object) -> bool:
        """Return whether the cached image is stale."""
        previous_key, self._image_key = self._image_key, (canvas, canvas.version, target_format)
        return previous_key != self._image_key

    def _create_surface(self, canvas: Canvas) -> Any:
        from framemeter.overlay.colors import PALETTE

        surface = self._pygame.image.frombuffer(canvas.pixels, (canvas.width, canvas.height), "P")
        surface.set_palette(PALETTE)
        return surface

    def _restore_region(self, callee: object, first_argument: object) -> None:
        if self._covered_region is not None:
            with self.overlay.overhead_zone:
                region, saved_pixels = self._covered_region, self._saved_pixels
                self._covered_region = self._saved_pixels = None
                region.blit(saved_pixels, (0, 0))

    def erase(self) -> None:
        rect, self._displayed_rect = self._displayed_rect, None
        self._image, self._image_key = None, ()
        screen = self._pygame.display.get_surface()
        if rect and screen and not (self._is_scaled() or self._uses_opengl(screen)):
            self._pygame.display.update(rect)


def _is_window_class(base: type) -> bool:
    return base.__name__ in ("Window", "Renderer") and base.__module__.startswith("pygame.")
