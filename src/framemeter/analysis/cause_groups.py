"""Groups slow frames by cause, for the report, the viewer and budget checks."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from framemeter.analysis.causes import Cause
from framemeter.analysis.frame_analyzer import Hitch
from framemeter.format.schema.kinds import SiteKind


@dataclass(frozen=True)
class SlowFrame:
    """A frame number, the time by which the frame is ranked, and its main cause."""

    frame: int
    duration_ms: float
    cause: Cause


@dataclass(frozen=True)
class CauseGroup:
    """Frames with the same cause, longest first. `cause.extra_ms` is their median extra time."""

    cause: Cause
    frames: list[SlowFrame]
    # How many details, such as file names, the frames have besides `cause.detail`.
    other_detail_count: int

    @property
    def worst(self) -> SlowFrame:
        return self.frames[0]


def group_hitches(hitches: Iterable[Hitch]) -> list[CauseGroup]:
    """Group `hitches` by their first cause. A hitch with no causes is omitted."""
    return group_by_cause(
        SlowFrame(hitch.frame, hitch.frame_ms, hitch.causes[0]) for hitch in hitches if hitch.causes
    )


def group_by_cause(frames: Iterable[SlowFrame]) -> list[CauseGroup]:
    """Return the groups of `frames`, in descending order of the time that they add in total."""
    frames_by_key = defaultdict(list)
    for frame in _sort_longest_first(frames):
        frames_by_key[frame.cause.group_key].append(frame)
    groups = []
    for loop_frames, helper_frames in _attach_helpers(frames_by_key.values()):
        causes = [frame.cause for frame in loop_frames]
        members = _sort_longest_first(loop_frames + helper_frames)
        extra_ms = statistics.median(frame.cause.extra_ms for frame in members)
        cause = replace(_select_representative(causes), extra_ms=extra_ms)
        groups.append(CauseGroup(cause, members, len({each.detail for each in causes}) - 1))
    return sorted(groups, key=lambda group: len(group.frames) * group.cause.extra_ms, reverse=True)


def _sort_longest_first(frames: Iterable[SlowFrame]) -> list[SlowFrame]:
    return sorted(frames, key=lambda frame: frame.duration_ms, reverse=True)


def _select_representative(causes: list[Cause]) -> Cause:
    """Return the first cause at the most common exact line: samples vary within a loop."""
    exact_causes = [cause for cause in causes if cause.exact]
    counts = Counter((cause.file, cause.line) for cause in exact_causes)
    return max(exact_causes, key=lambda cause: counts[cause.file, cause.line], default=causes[0])


def _attach_helpers(
    groups: Iterable[list[SlowFrame]],
) -> list[tuple[list[SlowFrame], list[SlowFrame]]]:
    """Pair each group with the frames whose cause is a muted helper that its loop calls.

    Samples of one slow loop find the loop in some frames, and its helper in others.
    """
    pairs: list[tuple[list[SlowFrame], list[SlowFrame]]] = []
    pair_by_line: dict[int, tuple[list[SlowFrame], list[SlowFrame]]] = {}
    for frames in sorted(groups, key=lambda group: len(group[0].cause.path)):
        cause = frames[0].cause
        is_function = cause.kind == SiteKind.FUNCTION
        lines = {line for frame in frames if is_function for line in frame.cause.sampled_lines}
        for loop_frames, helper_frames in filter(None, map(pair_by_line.get, lines)):
            if _is_helper(cause, loop_frames[0].cause):
                helper_frames += frames
                break
        else:
            pairs.append((frames, []))
            pair_by_line |= dict.fromkeys(lines, pairs[-1])
    return pairs


def _is_helper(cause: Cause, loop: Cause) -> bool:
    is_callee = len(cause.path) > len(loop.path) and cause.path[: len(loop.path)] == loop.path
    return is_callee and cause.site == loop.site
