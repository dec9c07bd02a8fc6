"""Names that the recorder needs only while recording, so that `fm.zone` alone imports little.

They are bound once, since an import statement would run the program's import hooks in a callback
or on one of the recorder's threads.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.format.schema import core as schema
    from framemeter.instrumentation.cpython_compat import c_api

__all__ = ["c_api", "schema"]


def import_modules() -> None:
    global c_api, schema
    from framemeter.format.schema import core as schema
    from framemeter.instrumentation.cpython_compat import c_api


if not TYPE_CHECKING:

    def __getattr__(name):
        """Serves a use that comes before the first recording."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name)
        import_modules()
        return globals()[name]
