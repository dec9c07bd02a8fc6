"""Counts the mixer's playing channels, and tells `bottleneck` whether pygame uses the GPU."""

import sys

from framemeter.graphics.connection import SessionGetter
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.recorder.tracing import counters, frames
from framemeter.recorder.tracing.state import state

# Querying the mixer costs as much as the rest of the profiler's work for a frame.
_TRACING_INTERVAL_FRAMES = 4
_STATS_INTERVAL_FRAMES = 16


def install_hooks(get_session: SessionGetter) -> None:
    when_imported("pygame.mixer", _start_channel_gauge)
    if experiments := get_session().experiments:
        experiments.is_drawing_in_software = _is_drawing_in_software


def _start_channel_gauge(module_name: str) -> None:
    mixer = sys.modules[module_name]

    def count_channels() -> int:
        if mixer.get_init():
            indices = range(mixer.get_num_channels() if mixer.get_busy() else 0)
            busy_count = sum([mixer.Channel(index).get_busy() for index in indices])
            counters.gauge("audio_channels", busy_count)
        return _TRACING_INTERVAL_FRAMES if state.is_tracing else _STATS_INTERVAL_FRAMES

    frames.add_periodic_hook(_TRACING_INTERVAL_FRAMES, count_channels)


def _is_drawing_in_software() -> bool:
    pygame = sys.modules["pygame"]
    screen = pygame.display.get_surface()
    return bool(screen and not screen.get_flags() & pygame.OPENGL)
