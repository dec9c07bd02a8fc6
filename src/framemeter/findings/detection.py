"""Starts the detectors of a recording, and is the interface through which engines add to them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from framemeter.findings.call_evidence import CallEvidence
from framemeter.findings.call_inspector import CallInspector
from framemeter.findings.call_schedule import CallSchedule
from framemeter.findings.collection_growth.detector import CollectionGrowthDetector
from framemeter.findings.collection_growth.search import CollectionSearch
from framemeter.findings.monitoring_client import MonitoringClient
from framemeter.findings.printing.detector import register_print_inspectors
from framemeter.findings.repeated_loads.detector import LoadInspector, RecentLoads
from framemeter.findings.sampling_scheduler import FrameClock, SamplingScheduler
from framemeter.findings.site_inspector import CallSiteInspector, InspectionContext
from framemeter.format.schema.findings import FindingId
from framemeter.instrumentation.dotted_names import resolve_dotted_name
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.recorder.recording import Recording
from framemeter.recorder.tracing import call_hooks, frames
from framemeter.recorder.tracing.state import state


class Detection:
    """The detectors of one recording, and the parts that they share."""

    def __init__(self) -> None:
        self.clock = FrameClock()
        self.scheduler = SamplingScheduler(self.clock)
        self.monitoring = MonitoringClient()
        evidence = CallEvidence(self.clock, state.write_metadata)
        self.context = InspectionContext(self.monitoring, evidence)
        self.calls = CallInspector(self.monitoring, self.context, CallSchedule(self.clock))
        self.recent_loads = RecentLoads()
        self.collection_search = CollectionSearch()
        self.growth = CollectionGrowthDetector(
            self.clock, self.collection_search, state.write_metadata
        )
        self.scheduler.add_detector(self.calls)
        self.scheduler.add_detector(self.growth)

    def add_inspector(
        self, dotted_name: str, factory: Callable[..., CallSiteInspector], callee_name: str = ""
    ) -> None:
        """Inspect the callable or property setter `module:path`, if the program imports it.

        `factory` receives the callee's name, which defaults to a method's `path` or a function's
        `module.path`, and the `InspectionContext`.
        """
        module_name, _, path = dotted_name.partition(":")
        callee_name = callee_name or (path if "." in path else f"{module_name}.{path}")

        def register_target(module_name: str) -> None:
            import inspect  # slow to import, but an engine that needs it has already done so

            if (target := resolve_dotted_name(dotted_name)) is not None:
                function: Any = target.fset if type(target) is property else target
                self.calls.register_factory(inspect.unwrap(function), partial(factory, callee_name))

        when_imported(module_name, register_target)

    def add_loader(self, function: object, name: str, parameter: str, finding_id: str) -> None:
        """Detect repeated loads through `function`. See `LoadInspector` for the parameters."""
        factory = partial(LoadInspector, FindingId(finding_id), name, parameter, self.recent_loads)
        self.calls.register_factory(function, factory)


def start_detection(recording: Recording) -> Detection | None:
    """Return None if `recording` has no output, since only a saved capture has findings."""
    if recording.output is None:
        return None
    detection = Detection()
    frames.add_periodic_hook(1, detection.scheduler.on_frame_end)
    call_hooks.call_site_listeners.add(detection.calls.on_new_call_site)
    recording.summary_hooks.add(detection.context.evidence.store.flush)
    recording.summary_hooks.add(detection.growth.flush)
    for part in (detection.monitoring, detection.calls, detection.scheduler):
        recording.patcher.add_cleanup(part.close)  # cleanups run in reverse order
    register_print_inspectors(detection.calls)
    return detection
