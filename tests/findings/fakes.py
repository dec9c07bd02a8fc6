"""Fakes and record factories for the unit tests of detectors and rules."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

from capture_builder import SiteSpec, build_game_with_hitches

from framemeter.findings.call_evidence import CallEvidence
from framemeter.findings.monitoring_client import MonitoringClient
from framemeter.findings.site_inspector import InspectionContext
from framemeter.format.schema.findings import RedundantCallRecord


@dataclass
class FakeClock:
    frame_number: int = 0
    work_ns: float = 1e6
    tracing: bool = True

    def get_frame_number(self):
        return self.frame_number

    def get_typical_work_ns(self):
        return self.work_ns

    def get_recent_work_ns(self, frame_count):
        return [self.work_ns] * frame_count

    def is_tracing(self):
        return self.tracing


def create_context(clock, records):
    """Return a context that attributes every call to site 1, and appends to `records`."""
    context = InspectionContext(MonitoringClient(), CallEvidence(clock, records.append))
    context.locator = SimpleNamespace(find_site_id=lambda frame, module_prefixes: 1)
    return context


def add_call_record(builder, finding_id, callee_name="call", line=7, **fields):
    """Add a record of 3 redundant calls that cost 1 ms per frame at `line` of made.py."""
    site_id = builder.get_site_id(f"line {line}", SiteSpec("line", line=line, function="draw"))
    record = RedundantCallRecord(
        finding_id,
        site_id,
        callee_name,
        detail="",
        call_count=3,
        redundant_count=3,
        is_partial=False,
        cost_ns=1_000_000,
        sample_count=5,
        positive_count=4,
        streak=2,
        longest_streak=0,
        first_frame=22,
    )
    builder.records.append(replace(record, **fields))
    return builder


def build_idle_game(work_ms=2, **options):
    return build_game_with_hitches(20, usual_ms=work_ms, **options)
