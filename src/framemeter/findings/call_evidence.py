"""Collects the samples of redundant calls, and writes them as `RedundantCallRecord`s."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from framemeter.findings.evidence_store import Evidence, EvidenceStore
from framemeter.findings.sampling_scheduler import FrameClock
from framemeter.format.schema.findings import FindingId, RedundantCallRecord
from framemeter.recorder.tracing.sites import truncate_text
from framemeter.recorder.tracing.state import state

MAX_KEYS = 300
MAX_SAMPLES = 31
# A sample with a lower cost per frame is negative.
MIN_COST_NS = 8_000
# Until a key has this many positive samples, it requests early windows.
CONFIRMING_SAMPLES = 3
# Windows come close together on a noisy machine, so a long streak must also span this many frames.
MIN_STREAK_FRAMES = 300


class CallKey(NamedTuple):
    finding_id: FindingId
    site_id: int
    callee_name: str


@dataclass(eq=False, repr=False)
class RedundancySample:
    """The calls of one `CallKey` in one frame. The fields match those of `RedundantCallRecord`."""

    call_count: float = 0
    redundant_count: float = 0
    cost_ticks: float | None = 0  # None if unknown
    detail: str = ""
    has_alpha: bool | None = None
    is_partial: bool = False


class CallEvidence:
    def __init__(
        self, clock: FrameClock, write_record: Callable[[RedundantCallRecord], None]
    ) -> None:
        self.needs_confirmation = False  # there is new evidence, so the next window should be early
        self._write_record = write_record
        self._window_samples: dict[CallKey, RedundancySample] = {}
        self.store: EvidenceStore[CallKey, RedundancySample] = EvidenceStore(
            clock,
            max_keys=MAX_KEYS,
            max_samples=MAX_SAMPLES,
            min_streak_frames=MIN_STREAK_FRAMES,
            write=self._write_evidence,
        )

    def merge_sample(self, key: CallKey, part: RedundancySample) -> None:
        """Add `part` to this window's sample of `key`. One line may have several call sites."""
        sample = self._window_samples.setdefault(key, part)
        if sample is not part:
            sample.call_count += part.call_count
            sample.redundant_count += part.redundant_count
            sample.cost_ticks = (sample.cost_ticks or 0) + (part.cost_ticks or 0)
            sample.is_partial |= part.is_partial
            if not sample.detail:
                sample.detail, sample.has_alpha = part.detail, part.has_alpha

    def end_window(self) -> None:
        samples, self._window_samples = self._window_samples, {}
        for key, sample in samples.items():
            self.add_sample(key, sample)

    def add_sample(self, key: CallKey, sample: RedundancySample) -> None:
        """Add a complete sample."""
        if sample.cost_ticks is None or sample.cost_ticks >= state.convert_to_ticks(MIN_COST_NS):
            evidence = self.store.add_sample(key, sample)
            if evidence and evidence.positive_count < CONFIRMING_SAMPLES:
                self.needs_confirmation = True
        elif not sample.is_partial:  # a window that ran out of time disproves nothing
            self.store.add_sample(key, None)

    def _write_evidence(self, key: CallKey, evidence: Evidence[RedundancySample]) -> None:
        """Write the sample with the lower median cost, preferring complete and timed samples."""
        timed = [sample for sample in evidence.samples if sample.cost_ticks is not None]
        candidates = [sample for sample in timed if not sample.is_partial] or timed
        candidates.sort(key=lambda sample: sample.cost_ticks or 0)
        typical = candidates[(len(candidates) - 1) // 2] if candidates else evidence.samples[-1]
        cost_ticks = typical.cost_ticks
        self._write_record(
            RedundantCallRecord(
                key.finding_id,
                key.site_id,
                key.callee_name,
                detail=truncate_text(typical.detail),
                call_count=round(typical.call_count, 3),
                redundant_count=round(typical.redundant_count, 3),
                is_partial=typical.is_partial,
                cost_ns=None if cost_ticks is None else int(cost_ticks / state.ticks_per_ns),
                sample_count=evidence.sample_count,
                positive_count=evidence.positive_count,
                streak=evidence.streak,
                longest_streak=evidence.longest_streak,
                first_frame=evidence.first_frame,
                has_alpha=typical.has_alpha,
            )
        )
