"""PyOpenGL's rows for the rules of graphics findings."""

from framemeter.findings.graphics_advice import ErrorCheckSetting, ThinWrappers

ADVICE = (
    ThinWrappers(draws=("OpenGL.",), buffer_writes=("OpenGL.",), reads=("OpenGL.",)),
    ErrorCheckSetting("OpenGL.", "PyOpenGL", "OpenGL", "OpenGL.ERROR_CHECKING = False"),
)
