"""Rules for one draw call per sprite, shape or label, and for draws that textures keep apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from framemeter.findings.finding import Finding, Rule, RuleContext
from framemeter.findings.graphics_advice import (
    BatchDrawCall,
    DeferredDrawing,
    SceneGraphFix,
    SingleDrawCall,
)
from framemeter.findings.graphics_evidence import GraphicsEvidence, LineSamples, get_line_ms
from framemeter.findings.redundant_call_rules import list_redundant_calls
from framemeter.format.graphics_counters import BATCH_END_COUNTERS
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GraphicsCallKind, LineSample
from framemeter.format.schema.kinds import SiteKind

# A draw with more primitives than this has work of its own, which batching would not save.
_MAX_SMALL_PRIMITIVES = 64
_MAX_QUAD_PRIMITIVES = 8
_MIN_SAMPLED_DRAWS = 9
# A reason dominates if it ends this fraction of the sampled batches, and is rare below the next.
_DOMINANT_FRACTION, _RARE_FRACTION = 0.75, 0.1
# The longest time that a scene graph's update spends on one idle model.
_MAX_VISIT_MS = 0.025
_RAW_BATCH_FIX = (
    "Put what differs between them, such as position and colour, in a vertex buffer, and draw them "
    "all with one call, instanced or not. `framemeter.render.DrawList` groups them, and "
    "`framemeter.render.StreamBuffer` uploads what changes each frame."
)
_RAW_TEXTURE_FIX = (
    "Pack the images with `framemeter atlas`, put each one's position and texture coordinates in "
    "a vertex buffer, and draw them with one call. `framemeter.render.DrawList` groups them."
)

type _Location = tuple[str | None, int | None, str | None]


@dataclass(frozen=True)
class _DrawLine:
    """A line with many draw calls. The fractions are of the batches that each reason ended."""

    line: LineSamples[LineSample]
    draw_count: int
    primitive_count: float  # negative if unknown
    is_raw: bool  # each callee makes one draw call and does little else
    texture_fraction: float
    program_fraction: float
    target_fraction: float

    @property
    def location(self) -> _Location:
        return self.line.file, self.line.line, self.line.function

    @property
    def loop_ms(self) -> float:
        return self.line.get_median_ms(lambda sample: sample.loop_ns)

    @property
    def is_batchable(self) -> bool:
        """Whether the draws are small, and mostly use one program and one render target."""
        is_small = 0 <= self.primitive_count <= _MAX_SMALL_PRIMITIVES * self.draw_count
        return is_small and self.program_fraction + self.target_fraction <= 1 - _DOMINANT_FRACTION

    @property
    def switches_textures(self) -> bool:
        return self.is_batchable and self.texture_fraction >= 1 - _DOMINANT_FRACTION


def _list_draw_lines(evidence: GraphicsEvidence) -> Iterator[_DrawLine]:
    raw_prefixes = [prefix for row in evidence.thin_wrappers for prefix in row.draws]
    line: LineSamples[LineSample]
    for line in evidence.list_lines(GraphicsCallKind.DRAW):
        counts = {
            reason: sum(sample.batch_end_counts[index] for sample in line.samples)
            for index, reason in enumerate(BATCH_END_COUNTERS)
        }
        draw_count = round(line.get_median(lambda sample: sample.call_count))
        if (total := sum(counts.values())) >= _MIN_SAMPLED_DRAWS and draw_count > 0:
            yield _DrawLine(
                line,
                draw_count,
                line.get_median(lambda sample: sample.size),
                line.calls_only(raw_prefixes),
                *(counts[reason] / total for reason in ("texture", "program", "target")),
            )


def _get_atlas_hint(row: BatchDrawCall, evidence: GraphicsEvidence) -> str:
    return next(
        row.atlas_hints[key] for key in (*evidence.libraries, None) if key in row.atlas_hints
    )


def _find_unbatched_draws(context: RuleContext) -> Iterator[Finding]:
    yield from _find_scene_graph_draws(context)
    evidence = GraphicsEvidence(context)
    if evidence.deferred_drawing:
        return
    for draws in _list_draw_lines(evidence):
        if row := _match_single_draw_call(context, draws.line.callees):
            subject, fix, cost_ms = row.subject, row.fix, get_line_ms(draws.line)
            if row.atlas and draws.texture_fraction > _RARE_FRACTION:
                hint = _get_atlas_hint(row.atlas, evidence)
                fix += f" They change texture too, so load their images with {hint}."
        elif draws.is_raw and draws.is_batchable and not draws.switches_textures:
            subject, fix, cost_ms = "small things", _RAW_BATCH_FIX, draws.loop_ms
        else:
            continue
        if cost_ms and draws.target_fraction < _RARE_FRACTION:
            yield draws.line.create_finding(
                FindingId.UNBATCHED_DRAWS,
                cost_ms,
                f"This draws {subject} one at a time.",
                f"It makes {draws.draw_count:,} draw calls a frame.",
                fix,
            )


def _match_single_draw_call(
    context: RuleContext, callees: tuple[str, ...]
) -> SingleDrawCall | None:
    """If every callee has a row, return the first callee's, or one that suggests an atlas."""
    rows = context.get_advice(SingleDrawCall)
    matches = [
        next((row for row in rows if re.fullmatch(row.callee_pattern, callee)), None)
        for callee in callees
    ]
    if not matches or None in matches:
        return None
    return next((row for row in matches if row and row.atlas), matches[0])


def _find_scene_graph_draws(context: RuleContext) -> Iterator[Finding]:
    analyzer = context.analyzer
    records = list_redundant_calls(analyzer, FindingId.UNBATCHED_DRAWS)
    costs = analyzer.compute_costs(analyzer.normal_rows) if records else []
    rows = {row.callee_name: row for row in context.get_advice(SceneGraphFix)}
    for record in records:
        if not (row := rows.get(record.callee_name) or rows.get(None)):
            continue
        cost_ms, model_count = (record.cost_ns or 0) / 1e6, record.redundant_count
        if row.update_zone:
            update_ms = sum(cost.extra_ms for cost in costs if cost.name == row.update_zone)
            cost_ms += min(update_ms / record.call_count, _MAX_VISIT_MS) * model_count
        site = analyzer.capture.sites[record.site_id]
        yield Finding(
            FindingId.UNBATCHED_DRAWS,
            analyzer.capture.get_relative_path(site),
            site.line,
            site.function,
            cost_ms,
            "This makes many small models that stand still, and each is a draw call.",
            f"Roughly {float(f'{model_count:.1g}'):,.0f} of them are in view.",
            row.fix,
        )


def _find_texture_switches(context: RuleContext) -> Iterator[Finding]:
    evidence = GraphicsEvidence(context)
    draw_lines = [draws for draws in _list_draw_lines(evidence) if draws.switches_textures]
    if evidence.deferred_drawing:
        yield from _find_deferred_switches(evidence, evidence.deferred_drawing, draw_lines)
        return
    for draws in draw_lines:
        fraction, line_ms = draws.texture_fraction, get_line_ms(draws.line)
        if draws.is_raw and draws.loop_ms:
            yield _create_texture_finding(
                draws.location, draws.draw_count, fraction, draws.loop_ms, _RAW_TEXTURE_FIX
            )
            continue
        for row in context.get_advice(BatchDrawCall):
            is_batch = all(re.fullmatch(row.callee_pattern, name) for name in draws.line.callees)
            if is_batch and fraction >= _DOMINANT_FRACTION and line_ms:
                fix = (
                    f"Load the images into one texture, with {_get_atlas_hint(row, evidence)}. "
                    "The batch then draws the sprites of each group at once."
                )
                yield _create_texture_finding(
                    draws.location, draws.draw_count, fraction, line_ms * fraction, fix
                )


def _find_deferred_switches(
    evidence: GraphicsEvidence, row: DeferredDrawing, draw_lines: list[_DrawLine]
) -> Iterator[Finding]:
    # Only quads count, since a model's draw changes more than its texture.
    quads = [
        draws
        for draws in draw_lines
        if draws.texture_fraction >= _DOMINANT_FRACTION
        and draws.primitive_count <= _MAX_QUAD_PRIMITIVES * draws.draw_count
    ]
    call_locations: set[_Location] = {
        (evidence.capture.get_relative_path(site), site.line, site.function)
        for site in evidence.capture.sites
        if site.is_user_code
        and site.kind != SiteKind.FUNCTION
        and re.search(row.draw_pattern, site.name)
    }
    if not (quads and call_locations):
        return
    candidates = [draws.location for draws in quads if draws.location in call_locations]
    if len(call_locations) == 1:
        candidates += call_locations
    draw_count = sum(draws.draw_count for draws in quads)
    fraction = sum(draws.texture_fraction * draws.draw_count for draws in quads) / draw_count
    driver_ms = sum(draws.line.get_median_ms(lambda sample: sample.driver_ns) for draws in quads)
    location = candidates[0] if candidates else quads[0].location
    yield _create_texture_finding(
        location, draw_count, fraction, driver_ms * fraction, row.texture_fix
    )


def _create_texture_finding(
    location: _Location, draw_count: int, fraction: float, cost_ms: float, fix: str
) -> Finding:
    return Finding(
        FindingId.TEXTURE_SWITCHES,
        *location,
        cost_ms,
        "Changes of texture split what could be one draw into many.",
        f"Of {draw_count:,} draw calls a frame, {fraction:.0%} use another texture than the one "
        "before.",
        fix,
    )


RULES: dict[FindingId, Rule] = {
    FindingId.TEXTURE_SWITCHES: _find_texture_switches,
    FindingId.UNBATCHED_DRAWS: _find_unbatched_draws,
}
