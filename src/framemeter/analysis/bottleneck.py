"""Decides what limits the frame rate, from the experiments of `framemeter bottleneck`.

The fields of `Bottleneck` and `Estimate` are also the keys of the JSON output.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from framemeter.format.graphics_counters import MIN_EXPERIMENT_ROUNDS, MIN_VISIBLE_DELAY_FRACTION
from framemeter.format.schema.graphics import (
    ExperimentMode,
    ExperimentRound,
    ExperimentTiming,
    RendererInfo,
    SoftwareDrawing,
    UnskippableDraws,
)
from framemeter.reader.capture import Capture
from framemeter.reader.model import FloatArray

CONFIDENCE = 0.95
# A verdict needs the lower bound of its share of the work to exceed these.
MIN_GPU_SHARE = 0.5
MIN_DRIVER_SHARE = 0.3
MIN_CPU_SHARE = 0.65
# The CPU's share includes the engine's cost per draw, so the driver's share need not exceed it.
MIN_DRIVER_TO_CPU_RATIO = 0.6
MIN_DRIVER_DRAWS = 30
# Below this share of CPU time, a frame with no draws is waiting for something else.
MIN_BUSY_SHARE = 0.25
# Below this share of the frame time, work does not set the frame rate.
MIN_UNPACED_WORK_SHARE = 0.8


class BottleneckVerdict(StrEnum):
    CPU = "cpu"
    GPU = "gpu"
    DRIVER = "driver"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Estimate:
    """A median over rounds, and its confidence interval at `CONFIDENCE`."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Bottleneck:
    """`gains` and `shares` are fractions of `work_ms`, which ends when the GPU has finished."""

    verdict: BottleneckVerdict
    reason: str
    rounds: int = 0
    work_ms: float | None = None
    frame_ms: float | None = None
    draw_calls: float | None = None
    paced: bool = False  # a limiter or vsync, and not the work, sets the frame rate
    software: bool = False
    gains: dict[ExperimentMode, Estimate] = field(default_factory=dict)
    shares: dict[BottleneckVerdict, Estimate] = field(default_factory=dict)


def estimate_median(values: FloatArray) -> Estimate:
    """The interval is the sign test's, which assumes nothing about the noise."""
    values, count = np.sort(values), len(values)
    probabilities = np.cumsum([math.comb(count, k) for k in range(count + 1)]) / 2**count
    tail = max(int(np.searchsorted(probabilities, (1 - CONFIDENCE) / 2, "right")) - 1, 0)
    return Estimate(float(np.median(values)), float(values[tail]), float(values[-1 - tail]))


def find_bottleneck(capture: Capture) -> Bottleneck:
    frames, unclear = capture.main_series, BottleneckVerdict.UNCLEAR
    if not len(frames):
        return Bottleneck(unclear, "No frames were seen. Call framemeter.frame() once a frame.")
    if (drawing := capture.get_merged_record(SoftwareDrawing)) and drawing.is_used:
        reason = "pygame draws its surfaces on the CPU, so there is no GPU work to take away."
        return Bottleneck(BottleneckVerdict.CPU, reason, software=True)
    draw_counts = frames.counters.get("draw_calls")
    if draw_counts is None or not np.nansum(draw_counts):
        return Bottleneck(unclear, "No OpenGL or wgpu draws were seen to experiment on.")
    rounds = capture.get_records(ExperimentRound)
    padding_ms = max((each.padding_ms for each in rounds), default=0)
    result = analyze_rounds([each.timings for each in rounds if each.padding_ms == padding_ms])
    draw_calls = float(np.nanmedian(draw_counts))
    unskippable = capture.get_merged_record(UnskippableDraws)
    if result.verdict == BottleneckVerdict.CPU and unskippable and unskippable.is_used:
        reason = "The program draws with glBegin or display lists, which cannot be skipped."
        result = replace(result, verdict=unclear, reason=reason)
    elif result.verdict == BottleneckVerdict.DRIVER and draw_calls < MIN_DRIVER_DRAWS:
        reason = "A few draws cost much, and stay costly when shortened. Indirect draws do that."
        result = replace(result, verdict=unclear, reason=reason)
    if result.work_ms is not None:
        # Padding replaces the limiter's wait, so only unpadded rounds show the real frame time.
        unpadded = [each.timings[ExperimentMode.NORMAL] for each in rounds if not each.padding_ms]
        frame_ms = float(np.median([timing.frame_ms for timing in unpadded]))
        is_paced = result.work_ms < MIN_UNPACED_WORK_SHARE * frame_ms
        result = replace(result, frame_ms=frame_ms, paced=is_paced)
    renderer = capture.get_merged_record(RendererInfo)
    return replace(result, draw_calls=draw_calls, software=bool(renderer and renderer.is_software))


def analyze_rounds(rounds: Sequence[Mapping[ExperimentMode, ExperimentTiming]]) -> Bottleneck:
    """Split the work into the CPU's, the driver's and the GPU's shares, and select a verdict."""
    if len(rounds) < MIN_EXPERIMENT_ROUNDS:
        progress = f"{len(rounds)} of the {MIN_EXPERIMENT_ROUNDS} rounds"
        reason = f"The program ended after {progress} that are needed."
        return Bottleneck(BottleneckVerdict.UNCLEAR, reason, len(rounds))
    work_ms = {mode: np.array([each[mode].work_ms for each in rounds]) for mode in ExperimentMode}
    normal_ms, skip_ms = (
        np.maximum(work_ms[ExperimentMode.NORMAL], 1e-6),
        work_ms[ExperimentMode.SKIP],
    )
    skip_timings = [each[ExperimentMode.SKIP] for each in rounds]
    # With no draws, the GPU still has its clears and compute work. Tiny draws add only the cost of
    # the calls, which a threaded driver pays during the wait for the GPU.
    program_ms = skip_ms - [timing.gpu_wait_ms for timing in skip_timings]
    driver_ms = work_ms[ExperimentMode.TINY] - skip_ms
    shares = {
        BottleneckVerdict.GPU: estimate_median(1 - (program_ms + driver_ms) / normal_ms),
        BottleneckVerdict.DRIVER: estimate_median(driver_ms / normal_ms),
        BottleneckVerdict.CPU: estimate_median(program_ms / normal_ms),
    }
    delay_ms = [each[ExperimentMode.CONTROL].delay_ms for each in rounds]
    absorbed_share = np.median((skip_ms - work_ms[ExperimentMode.CONTROL]) / delay_ms)
    cpu_ms = np.median([timing.cpu_ms for timing in skip_timings])
    verdict, reason = _select_verdict(shares)
    if absorbed_share > 1 - MIN_VISIBLE_DELAY_FRACTION:
        verdict = BottleneckVerdict.UNCLEAR
        reason = "Something holds the frame rate steady. Turn the limiter off."
    elif verdict == BottleneckVerdict.CPU and 0 <= cpu_ms < MIN_BUSY_SHARE * np.median(program_ms):
        verdict = BottleneckVerdict.UNCLEAR
        reason = "With no draws the frame is mostly spent waiting. framemeter run shows on what."
    modes = ExperimentMode.SKIP, ExperimentMode.SHRINK, ExperimentMode.TINY
    gains = {mode: estimate_median(1 - work_ms[mode] / normal_ms) for mode in modes}
    median_ms = float(np.median(normal_ms))
    return Bottleneck(verdict, reason, len(rounds), median_ms, gains=gains, shares=shares)


def _select_verdict(shares: dict[BottleneckVerdict, Estimate]) -> tuple[BottleneckVerdict, str]:
    gpu, cpu = shares[BottleneckVerdict.GPU], shares[BottleneckVerdict.CPU]
    driver = shares[BottleneckVerdict.DRIVER]
    if gpu.low > MIN_GPU_SHARE:
        reason = "Most of the work goes when the same calls draw almost nothing."
        return BottleneckVerdict.GPU, reason
    is_driver_largest = driver.value > max(gpu.value, MIN_DRIVER_TO_CPU_RATIO * cpu.value)
    if driver.low > MIN_DRIVER_SHARE and is_driver_largest:
        reason = "The draw calls cost much even when they draw almost nothing."
        return BottleneckVerdict.DRIVER, reason
    if cpu.low > MIN_CPU_SHARE:
        return BottleneckVerdict.CPU, "Most of the work stays with no draws at all."
    return BottleneckVerdict.UNCLEAR, "No one part stands out clearly from the others."
