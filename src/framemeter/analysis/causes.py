"""Converts a call path to a cause: a name, and a location in user code."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from framemeter.analysis.frame_profile import FrameProfile
from framemeter.format.call_tree import ROOT_PATH, CallTree
from framemeter.format.schema.kinds import SiteKind, get_gc_generation
from framemeter.reader.capture import Capture
from framemeter.reader.model import DEFINITION_KINDS, Site, StackSample

OUTSIDE_ZONES = "code outside any zone"
GARBAGE_COLLECTION = "garbage collection"
# A muted callee becomes the cause if it has more than this share of the sampled time.
_DOMINANT_CALLEE_SHARE = 0.6


class CauseKind(StrEnum):
    """The kinds of cause that are not a `SiteKind`."""

    GIL = "gil"
    UNSCHEDULED = "unscheduled"
    UNRECORDED = "unrecorded"


@dataclass(frozen=True)
class Cause:
    """Something that took time in a frame."""

    kind: SiteKind | CauseKind
    name: str
    extra_ms: float
    detail: str | None = None
    # The innermost location in user code.
    file: str | None = None
    line: int | None = None
    function: str | None = None
    # False if `line` is only the first line of the function or zone.
    exact: bool = False
    # The names of the enclosing calls, outermost first.
    path: tuple[str, ...] = ()
    calls: int | None = None
    # The ids of the sites that gave `file` and `name`.
    location_site: int | None = None
    site: int | None = None
    # True if the time includes muted calls that this function made.
    holds_muted: bool = False
    # The line sites at which samples found the zone's function, even if it was in a muted callee.
    sampled_lines: frozenset[int] = frozenset()

    @property
    def group_key(self) -> tuple[object, ...]:
        """The key by which hitches are grouped."""
        if self.kind in (SiteKind.GC, *CauseKind):
            return str(self.kind), self.detail
        if self.kind in DEFINITION_KINDS:
            return self.name, self.file
        return self.name, self.file, self.line


@dataclass(frozen=True, slots=True)
class _SampledStack:
    """A sample's lines in user code, outermost first, and what the last line was calling."""

    lines: list[Site]
    callee: Site | None
    weight_ns: int


def build_cause(
    capture: Capture,
    tree: CallTree[Site],
    profile: FrameProfile,
    path: int,
    extra_ns: float,
    samples: Sequence[StackSample] = (),
) -> Cause:
    """Return the cause for `path`. The frame's stack `samples` may give it an exact line."""
    site, lineage = tree.sites[path], tree.get_lineage(path)
    ancestors = [tree.sites[ancestor] for ancestor in reversed(lineage)]
    if site.kind not in DEFINITION_KINDS:
        ancestors = ancestors[:-1]
    # Library frames above the first user frame, such as runpy's, carry no information.
    first_user_index = next(
        (index for index, caller in enumerate(ancestors) if caller.is_user_code), 0
    )
    names = tuple(each.name for each in ancestors[first_user_index:] if each.name != "<module>")
    detail_ns = profile.detail_ns.get(path, {})
    kind, name, detail = (
        site.kind,
        site.name,
        max(detail_ns, key=detail_ns.__getitem__, default=None),
    )
    if path == ROOT_PATH:
        kind, name = SiteKind.FUNCTION, OUTSIDE_ZONES
    elif (generation := get_gc_generation(kind, name)) is not None:
        name, detail = GARBAGE_COLLECTION, f"generation {generation}"
    calls = profile.call_counts.get(path)
    cause = Cause(kind, name, extra_ns / 1e6, detail, path=names, calls=calls, site=site.id)
    if kind == SiteKind.OVERHEAD:
        return replace(cause, path=())  # framemeter's code has no location in the program
    user_index = next(
        (index for index, each in enumerate(lineage) if tree.sites[each].is_user_code), None
    )
    if user_index is not None:
        cause = locate_cause(capture, cause, tree.sites[lineage[user_index]])
    if cause.exact:
        return cause
    # A sample due during a call that holds the GIL is taken just after the call, in the caller.
    paths = {ROOT_PATH, *lineage} if user_index is None else set(lineage[: user_index + 1])
    samples = [sample for sample in samples if profile.find_path_at(sample.time_ns) in paths]
    stacks = [stack for sample in samples if (stack := _resolve_stack(capture, sample)).lines]
    return _move_to_sampled_line(capture, cause, site, stacks) if stacks else cause


def locate_cause(capture: Capture, cause: Cause, site: Site) -> Cause:
    """Return `cause` with the file, line and function of `site`."""
    return replace(
        cause,
        file=capture.get_relative_path(site),
        line=site.line,
        function=site.function,
        exact=site.kind not in DEFINITION_KINDS,
        location_site=site.id,
    )


def _resolve_stack(capture: Capture, sample: StackSample) -> _SampledStack:
    sites = [capture.sites[site_id] for site_id in sample.sites]
    lines = [site for site in sites if site.is_user_code and site.kind == SiteKind.LINE]
    return _SampledStack(lines, next(iter(sites[len(lines) :]), None), sample.weight_ns)


def _move_to_sampled_line(
    capture: Capture, cause: Cause, site: Site, stacks: list[_SampledStack]
) -> Cause:
    """Move `cause` to the line with the most sampled time, which may be in a muted function."""
    depth = 0
    functions = [line.function for line in max(stacks, key=lambda stack: stack.weight_ns).lines]
    if cause.function in functions:
        depth = len(functions) - 1 - functions[::-1].index(cause.function)
    stacks = [stack for stack in stacks if len(stack.lines) > depth]
    total_ns = sum(stack.weight_ns for stack in stacks)
    cause = replace(cause, sampled_lines=frozenset(stack.lines[depth].id for stack in stacks))
    # Descend only while one muted function has most of the time. A loop that calls many small
    # helpers is then the cause itself, instead of the helper that happened to be sampled most.
    callees: list[str] = []
    while name := _find_dominant_function(stacks, depth + 1, total_ns):
        depth += 1
        callees.append(name)
        stacks = [s for s in stacks if len(s.lines) > depth and s.lines[depth].function == name]

    line_ns: Counter[Site] = Counter()
    call_ns: Counter[tuple[Site, Site]] = Counter()
    for stack in stacks:
        line_ns[stack.lines[depth]] += stack.weight_ns
        if stack.callee and len(stack.lines) == depth + 1:
            call_ns[stack.lines[depth], stack.callee] += stack.weight_ns
    line = line_ns.most_common(1)[0][0]
    callees = [
        name for name in dict.fromkeys(callees) if name not in ("<module>", *cause.path[-1:])
    ]
    cause = replace(locate_cause(capture, cause, line), path=(*cause.path, *callees))
    if site.kind != SiteKind.ROOT and not (site.kind == SiteKind.FUNCTION and site.is_user_code):
        return cause  # its name was chosen by the author, or is more specific than a function's
    for (calling_line, callee), weight_ns in call_ns.most_common(1):
        if calling_line is line and weight_ns > total_ns / 2:
            kind = SiteKind.LIBRARY if callee.kind == SiteKind.LINE else callee.kind
            return replace(cause, kind=kind, name=callee.name, calls=None, site=callee.id)
    calls = cause.calls if line.function == cause.name else None
    return replace(cause, name=line.function, calls=calls)


def _find_dominant_function(stacks: list[_SampledStack], depth: int, total_ns: int) -> str | None:
    """Return the function at `depth` that has most of `total_ns`, if there is one."""
    function_ns: Counter[str] = Counter()
    for stack in stacks:
        if len(stack.lines) > depth and not stack.lines[depth].function.endswith("<genexpr>"):
            function_ns[stack.lines[depth].function] += stack.weight_ns
    min_ns = _DOMINANT_CALLEE_SHARE * total_ns
    return next((name for name, weight_ns in function_ns.items() if weight_ns > min_ns), None)
