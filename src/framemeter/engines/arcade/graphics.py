"""Records that arcade is loaded, which changes the advice. Its OpenGL calls are pyglet's."""

from framemeter.graphics.connection import SessionGetter


def install_hooks(get_session: SessionGetter) -> None:
    get_session().library_names.append("arcade")
