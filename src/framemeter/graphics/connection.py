"""Creates a recording's graphics session on demand, so a program without graphics pays nothing."""

import functools
from collections.abc import Callable

from framemeter.recorder.recording import Recording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.graphics.session import GraphicsSession

type SessionGetter = Callable[[], GraphicsSession]


def connect_graphics(
    recording: Recording, on_created: Callable[[GraphicsSession], None] | None
) -> SessionGetter:
    """Return a function that creates the session on its first call, and calls `on_created`."""

    @functools.cache
    def get_session() -> GraphicsSession:
        from framemeter.graphics.session import GraphicsSession

        session = GraphicsSession(recording)
        if on_created:
            on_created(session)
        return session

    settings = recording.settings
    if settings.gpu or settings.renderdoc or settings.validate or settings.experiments:
        get_session()  # these set environment variables that a driver reads when it loads
    return get_session
