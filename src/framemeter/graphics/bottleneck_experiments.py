"""Runs the experiments of `framemeter bottleneck`.

A round runs every mode for a few frames, in a shuffled order. Each frame waits for the GPU to
finish before it is presented. Its work is then timed without the present and the frame limiter, so
that neither hides a gain. A limiter that the recorder does not recognize would still hide one. The
control mode detects that: it adds a delay, which such a limiter absorbs. From then on every frame
is padded past the limit, and the padding is subtracted from its times.
"""

import os
import random
from collections.abc import Callable
from statistics import median, quantiles

from framemeter.format.graphics_counters import MIN_EXPERIMENT_ROUNDS, MIN_VISIBLE_DELAY_FRACTION
from framemeter.format.schema.graphics import (
    ExperimentMode,
    ExperimentRound,
    ExperimentTiming,
    SoftwareDrawing,
)
from framemeter.instrumentation.unpatched import time
from framemeter.recorder.recording import Recording
from framemeter.recorder.tracing import frame_hooks, frames
from framemeter.recorder.tracing.state import state

# The environment variable that holds the seconds to wait before the first round.
START_DELAY_VARIABLE = "FRAMEMETER_BOTTLENECK_AFTER"

_SHRINK_DIVISOR = 4  # of the viewport's width and height
_WARM_UP_FRAMES = 10
# A mode is measured for at least this many frames and milliseconds, after one frame in which the
# driver settles.
_MIN_MODE_FRAMES, _MIN_MODE_MS = 3, 70
_MAX_MODE_FRAMES = 50
# This many rounds suffice if their interquartile range is within this fraction of the median.
_STEADY_ROUNDS, _STEADY_FRACTION = 9, 0.1
_MAX_ROUNDS = 36
_MAX_SECONDS = 20
_FIRST_DRAW_TIMEOUT_SECONDS = 5
_MIN_CONTROL_ROUNDS = 3
_MIN_DELAY_MS = 1


class BottleneckExperiments:
    def __init__(self, recording: Recording) -> None:
        self.mode = ExperimentMode.NORMAL
        # An engine that can draw without the GPU replaces this.
        self.is_drawing_in_software: Callable[[], bool] = lambda: False
        self._recording = recording
        self._wait_seconds = float(os.environ.pop(START_DELAY_VARIABLE, 0))
        self._start_seconds = 0.0
        self._random = random.Random(0)
        self._remaining_modes: list[ExperimentMode] = []
        self._rounds: list[dict[ExperimentMode, ExperimentTiming]] = []
        self._mode_timings: list[ExperimentTiming] = []
        self._padding_ms = self._control_delay_ms = 0.0
        self._has_gpu_work = False  # in the running frame
        self._sleep_ms = self._gpu_wait_ms = 0.0
        # Mesa and NVIDIA's driver may wait for vsync in any call, and not only in the present.
        recording.patcher.patch_environment("vblank_mode", "0")
        recording.patcher.patch_environment("__GL_SYNC_TO_VBLANK", "0")
        frame_hooks.after_frame.add(self._on_frame_end)

    def scale_viewport[Length: (int, float)](
        self, width: Length, height: Length
    ) -> tuple[Length, Length]:
        min_width, min_height = min(width, 1), min(height, 1)
        if self.mode is ExperimentMode.SHRINK:
            width, height = width // _SHRINK_DIVISOR, height // _SHRINK_DIVISOR
            return max(width, min_width), max(height, min_height)
        return (min_width, min_height) if self.mode is ExperimentMode.TINY else (width, height)

    def begin_work(self) -> None:
        """Sleep at a frame's first draw, which is inside the interval that any limiter times."""
        if not self._has_gpu_work:
            self._has_gpu_work = True
            control_ms = self._control_delay_ms if self.mode is ExperimentMode.CONTROL else 0
            if delay_ms := self._padding_ms + control_ms:
                self._sleep_ms = _measure_ms(lambda: time.sleep(delay_ms / 1000))

    def wait_for_gpu(self, finish_work: Callable[[], object]) -> None:
        self._gpu_wait_ms += _measure_ms(finish_work)

    def _on_frame_end(self) -> None:
        frame = frames.main_series.recent[-1]
        ticks_per_ms = state.ticks_per_ns * 1e6
        frame_ms = (frame.end - frame.start) / ticks_per_ms - self._sleep_ms
        work_ms = frame_ms - (frame.wait + frame.present) / ticks_per_ms
        timing = ExperimentTiming(
            frame_ms, work_ms, self._gpu_wait_ms, frame.cpu_ns / 1e6, self._control_delay_ms
        )
        had_gpu_work, self._has_gpu_work = self._has_gpu_work, False
        self._sleep_ms = self._gpu_wait_ms = 0.0
        self._start_seconds = self._start_seconds or time.perf_counter() + self._wait_seconds
        elapsed_seconds = time.perf_counter() - self._start_seconds
        is_warm = elapsed_seconds > 0 and frame.index >= _WARM_UP_FRAMES
        if self._rounds:
            self._add_timing(timing, elapsed_seconds)
        elif is_warm and had_gpu_work:
            self._begin_round()
        elif is_warm and self.is_drawing_in_software():
            state.write_metadata(SoftwareDrawing(True))
            self._recording.end_program()
        elif elapsed_seconds > _FIRST_DRAW_TIMEOUT_SECONDS and not had_gpu_work:
            self._recording.end_program()

    def _add_timing(self, timing: ExperimentTiming, elapsed_seconds: float) -> None:
        self._mode_timings.append(timing)
        settled = self._mode_timings[1:]
        total_ms = sum([each.frame_ms + self._padding_ms for each in settled])
        if len(settled) < (_MIN_MODE_FRAMES if total_ms >= _MIN_MODE_MS else _MAX_MODE_FRAMES):
            return
        # Other programs only ever add time, so the lower quartile is the representative frame.
        typical = sorted(settled, key=lambda each: each.work_ms)[len(settled) // 4]
        self._mode_timings = []
        self._rounds[-1][self.mode] = typical
        if self.mode is ExperimentMode.SKIP:
            self._control_delay_ms = max(typical.work_ms / 2, _MIN_DELAY_MS)
        if self._remaining_modes:
            self.mode = self._remaining_modes.pop()
        else:
            self._end_round(elapsed_seconds)

    def _begin_round(self) -> None:
        self._rounds.append({})
        modes = list(ExperimentMode)
        shuffled = self._random.sample(modes, len(modes))
        # The control's delay is derived from the skip mode, so the first round is not shuffled.
        self._remaining_modes = shuffled if self._control_delay_ms else modes[::-1]
        self.mode = self._remaining_modes.pop()

    def _end_round(self, elapsed_seconds: float) -> None:
        rounds = self._rounds
        state.write_metadata(ExperimentRound(self._padding_ms, rounds[-1]))
        pairs = [(each[ExperimentMode.SKIP], each[ExperimentMode.CONTROL]) for each in rounds]
        # The control's delay is subtracted from its work, so an absorbed delay lowers that work.
        absorbed_fraction = sorted(
            (skip.work_ms - control.work_ms) / control.delay_ms for skip, control in pairs
        )[len(rounds) // 4]
        has_limiter = (
            len(rounds) >= _MIN_CONTROL_ROUNDS
            and absorbed_fraction > 1 - MIN_VISIBLE_DELAY_FRACTION
        )
        if has_limiter and not self._padding_ms:
            self._padding_ms = 1.2 * median(skip.frame_ms for skip, _ in pairs)
            self._start_seconds, self._control_delay_ms = time.perf_counter(), 0
            rounds.clear()
        elif len(rounds) >= self._get_required_rounds(elapsed_seconds):
            self._recording.end_program()
        self._begin_round()

    def _get_required_rounds(self, elapsed_seconds: float) -> int:
        if elapsed_seconds > _MAX_SECONDS:
            return MIN_EXPERIMENT_ROUNDS
        low, middle, high = quantiles(each[ExperimentMode.NORMAL].work_ms for each in self._rounds)
        return _STEADY_ROUNDS if high - low < _STEADY_FRACTION * middle else _MAX_ROUNDS


def _measure_ms(action: Callable[[], object]) -> float:
    start_seconds = time.perf_counter()
    action()
    return (time.perf_counter() - start_seconds) * 1000
