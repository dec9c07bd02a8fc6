"""The endpoint for findings, each with its source lines and the zone that it refers to."""

from dataclasses import replace

from framemeter.findings.finding import Finding
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.capture import Capture
from framemeter.reader.model import Site
from framemeter.reporters.formatting import format_location
from framemeter.reporters.json.records import serialize_finding
from framemeter.viewer.responses import FindingInfo, FindingsResponse
from framemeter.viewer.routes.context import RequestContext
from framemeter.viewer.source import SnippetLoader

MAX_FINDINGS = 30


def get_findings(context: RequestContext) -> FindingsResponse:
    capture, findings = context.view.capture, context.summary.findings
    return {
        "findings": [
            describe_finding(capture, finding, context.snippets)
            for finding in findings[:MAX_FINDINGS]
        ],
        "omitted_count": len(findings[MAX_FINDINGS:]),
    }


def describe_finding(capture: Capture, finding: Finding, snippets: SnippetLoader) -> FindingInfo:
    one_per_file = {site.file: site for site in capture.sites if site.is_user_code}.values()
    file_site = next(
        (site for site in one_per_file if capture.get_relative_path(site) == finding.file), None
    )
    zone_site = file_site and _find_zone_site(capture, finding, file_site.file)
    return {
        **serialize_finding(finding),
        "location": format_location(finding.file, finding.line, finding.function),
        "site": zone_site.id if zone_site else None,
        "source": snippets.get_snippet(replace(file_site, line=finding.line or 0))
        if file_site
        else None,
    }


def _find_zone_site(capture: Capture, finding: Finding, file: str) -> Site | None:
    """Return the finding's call if it is unambiguous and not muted, or else its function."""
    sites = [
        site
        for site in capture.sites
        if site.file == file and site.kind != SiteKind.LINE and site.id not in capture.muted_ns
    ]
    calls = [site for site in sites if site.line == finding.line and site.kind != SiteKind.FUNCTION]
    if len(calls) > 1:
        callee_name = (finding.callee_name or "").rpartition(".")[2]
        calls = [site for site in calls if site.name.rpartition(".")[2] == callee_name]
    if len(calls) == 1:
        return calls[0]
    return next((site for site in sites if site.name == site.function == finding.function), None)
