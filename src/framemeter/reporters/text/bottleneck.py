"""The text output of `framemeter bottleneck`."""

from framemeter.analysis.bottleneck import CONFIDENCE, Bottleneck, BottleneckVerdict, Estimate
from framemeter.format.schema.graphics import ExperimentMode
from framemeter.reporters.formatting import format_count, format_duration, format_ms

_VERDICT_LABELS = {
    BottleneckVerdict.CPU: "CPU bound",
    BottleneckVerdict.GPU: "GPU bound",
    BottleneckVerdict.DRIVER: "Driver bound",
    BottleneckVerdict.UNCLEAR: "Unclear",
}
_EXPERIMENT_LABELS = {
    ExperimentMode.SKIP: "Skip the draws",
    ExperimentMode.SHRINK: "Draw on 1/16 of the area",
    ExperimentMode.TINY: "Keep every call, draw almost nothing",
}
_SHARE_LABELS = {
    BottleneckVerdict.CPU: "Program and engine",
    BottleneckVerdict.DRIVER: "Draw calls in the driver",
    BottleneckVerdict.GPU: "GPU",
}
# The GPU is limited by fill rate if shrinking the area saves this much of its share.
_MIN_FILL_SHARE = 0.5
_MIN_DRAWS_FOR_BATCHING = 200


def format_bottleneck(result: Bottleneck) -> list[str]:
    lines = [f"{_VERDICT_LABELS[result.verdict]}. {result.reason}"]
    if advice := _get_advice(result):
        lines.append(advice)
    if result.work_ms is None:
        return lines
    lines += [
        "",
        f"A frame takes {format_duration(result.work_ms)} until the GPU has finished it, with "
        f"{format_count(round(result.draw_calls or 0), 'draw call')}.",
    ]
    if result.paced:
        lines.append("A limiter or the present then holds it back. That time is left out.")
    if result.software:
        lines.append("The renderer draws on the CPU, so a real GPU may give another answer.")
    gains = {label: result.gains[mode] for mode, label in _EXPERIMENT_LABELS.items()}
    shares = {label: result.shares[part] for part, label in _SHARE_LABELS.items()}
    interval = f"{CONFIDENCE:.0%} range, {result.rounds} rounds"
    for title, metric, estimates in (("Experiment", "gain", gains), ("Part", "share", shares)):
        lines += ["", f"  {title:<38}{'ms':>7}{metric:>7}  {interval}"]
        lines += [_format_row(label, share, result.work_ms) for label, share in estimates.items()]
    return lines


def _format_row(label: str, share: Estimate, work_ms: float) -> str:
    time = format_ms(share.value * work_ms)
    return f"  {label:<38}{time:>7}{share.value:>z7.0%}  {share.low:z.0%} to {share.high:z.0%}"


def _get_advice(result: Bottleneck) -> str | None:
    match result.verdict:
        case BottleneckVerdict.CPU if (result.draw_calls or 0) >= _MIN_DRAWS_FOR_BATCHING:
            return "The engine's own cost for each draw is in that, so fewer draws may still help."
        case BottleneckVerdict.CPU:
            return "framemeter run shows which of the program's lines take the time."
        case BottleneckVerdict.DRIVER:
            return "Make fewer draws: framemeter run --gpu shows why each batch ends."
        case BottleneckVerdict.GPU:
            gpu_share = result.shares[BottleneckVerdict.GPU].value
            if result.gains[ExperimentMode.SHRINK].value <= _MIN_FILL_SHARE * gpu_share:
                return "The area matters little: look at vertices and compute work."
            return "Pixels are the cost: lower the resolution, the overdraw or the shaders' work."
    return None
