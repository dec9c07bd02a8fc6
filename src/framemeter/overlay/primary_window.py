"""Chooses one of a program's windows, which ends the frames and shows the overlay."""

from collections.abc import Hashable


class PrimaryWindow:
    """The first window to present stays primary until another presents twice without it."""

    def __init__(self) -> None:
        self.window_id: Hashable = None
        self._presented_since_primary: set[Hashable] = set()

    def record_present(self, window_id: Hashable) -> bool:
        """Record that the window `window_id` presents, and return whether it is the primary one."""
        if self.window_id in (None, window_id) or window_id in self._presented_since_primary:
            self.window_id = window_id
            self._presented_since_primary.clear()
            return True
        self._presented_since_primary.add(window_id)
        return False
