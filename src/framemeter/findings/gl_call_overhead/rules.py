"""Rules for an error check after every OpenGL call, and for state calls that change nothing."""

from collections import Counter
from collections.abc import Iterator

from framemeter.findings.finding import Finding, Rule, RuleContext
from framemeter.findings.graphics_advice import ErrorCheckSetting, ImportOrder
from framemeter.findings.graphics_evidence import GraphicsEvidence, LineSamples
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import (
    ErrorCheckSample,
    GLImport,
    GraphicsCallKind,
    RedundantStateSample,
)


def _find_error_checks(context: RuleContext) -> Iterator[Finding]:
    evidence = GraphicsEvidence(context)
    import_locations = {
        record.package: (evidence.shorten_path(record.file), record.line, record.function)
        for record in evidence.capture.get_records(GLImport)
    }
    first_uses = {
        row.package: f"`import {row.library}`"
        for row in context.get_advice(ImportOrder)
        if row.library in evidence.libraries
    }
    checks: LineSamples[ErrorCheckSample]
    for checks in evidence.list_lines(GraphicsCallKind.ERROR_CHECK):
        for row in context.get_advice(ErrorCheckSetting):
            if (checks.function or "").startswith(row.module_prefix):
                call_count = checks.get_median(lambda sample: sample.call_count)
                first_use = first_uses.get(
                    row.package, f"anything else of {row.display_name}'s is imported or used"
                )
                file, line, function = import_locations.get(row.package, (None, None, None))
                yield Finding(
                    FindingId.GL_ERROR_CHECKS,
                    file,
                    line,
                    function,
                    checks.get_median_ms(lambda sample: sample.cost_ns),
                    f"{row.display_name} checks for an error after every OpenGL call.",
                    f"It makes {call_count:,.0f} checks a frame.",
                    f"In the game that you ship, put `import {row.package}; {row.statement}` "
                    f"before {first_use}. A wrong call then no longer raises an exception.",
                )


def _find_redundant_state(context: RuleContext) -> Iterator[Finding]:
    evidence = GraphicsEvidence(context)
    calls: LineSamples[RedundantStateSample]
    for calls in evidence.list_lines(GraphicsCallKind.REDUNDANT_STATE):
        counts = Counter(sample.location for sample in calls.samples if sample.location)
        file, line, function = max(counts, key=counts.__getitem__, default=("", None, None))
        call_count = calls.get_median(lambda sample: sample.call_count)
        redundant_count = calls.get_median(lambda sample: sample.redundant_count)
        yield Finding(
            FindingId.REDUNDANT_STATE,
            evidence.shorten_path(file),
            line,
            function,
            calls.get_median_ms(lambda sample: sample.cost_ns),
            "OpenGL state is set to the value that it already has.",
            f"Of {call_count:,.0f} state calls a frame, {redundant_count:,.0f} change nothing"
            + (", and this line causes more of them than any other." if counts else "."),
            "Call `framemeter.render.filter_gl()` once the window is open, which skips them. "
            "`framemeter run --filter-gl` tries that with no edit.",
        )


RULES: dict[FindingId, Rule] = {
    FindingId.GL_ERROR_CHECKS: _find_error_checks,
    FindingId.REDUNDANT_STATE: _find_redundant_state,
}
