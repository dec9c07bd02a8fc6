"""Finds differences between runs in their machine, settings and length."""

from collections.abc import Iterator, Sequence

from framemeter.summary import Summary

MAX_LENGTH_RATIO = 1.25


def describe_differences(before: Sequence[Summary], after: Sequence[Summary]) -> Iterator[str]:
    """Yield a warning per kind of difference. A value that a capture lacks is assumed to match."""
    for title, get_values in (("machines", _get_machine), ("settings", _get_settings)):
        sides = [[get_values(run) for run in side] for side in (before, after)]
        differences = []
        for label in sides[0][0]:
            old, new = (
                sorted({_format_value(run[label]) for run in side if run[label] is not None})
                for side in sides
            )
            if len({*old, *new}) > 1:
                old_text, new_text = (" and ".join(values) or "unknown" for values in (old, new))
                differences.append(f"{label} {old_text} before, {new_text} after")
        if differences:
            yield f"Different {title}: {'; '.join(differences)}."
    frame_counts = [len(run.frames) for run in (*before, *after)]
    if max(frame_counts) > MAX_LENGTH_RATIO * min(frame_counts):
        yield (
            f"The runs have from {min(frame_counts):,} to {max(frame_counts):,} frames, "
            "so they may not cover the same play."
        )


def _get_machine(run: Summary) -> dict[str, object]:
    info = run.capture.info
    return {
        "platform": info.platform,
        "processor": info.processor,
        "number of cores": info.cores,
        "graphics driver": run.graphics and run.graphics.renderer,
        "SDL_VIDEODRIVER": info.video_driver,
    }


def _get_settings(run: Summary) -> dict[str, object]:
    info = run.capture.info
    return {
        "program": info.program,
        "Python": info.python,
        "free-threading": info.free_threaded,
        "engine": info.engine,
        "engine version": info.engine_version,
        "budget": run.statistics and f"{run.statistics.budget_ms:.1f} ms",
        "level": "/".join(sorted({change.level for change in run.capture.levels})),
        "compiled recorder": info.compiled,
        "automatic zones": info.auto,
        "--all-calls": info.all_calls,
        "--flight": info.flight,
        "--overlay": info.overlay,
        "--gpu": info.gpu,
        "--validate": info.validate,
        "--renderdoc": info.renderdoc,
        "--idle-gc": info.idle_gc,
        "--filter-gl": info.filter_gl,
    }


def _format_value(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
