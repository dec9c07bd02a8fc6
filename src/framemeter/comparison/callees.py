"""Attributes a zone's change to the muted, new and removed callees that are folded into it."""

import functools
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from framemeter.comparison.matching import ZoneDescriptor, ZoneKey, ZoneMatcher
from framemeter.comparison.sampling import EarlyCalls, ZoneMeasurements, ZoneReader
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.model import FloatArray

MAX_CALLEES = 3
# A new or removed callee is listed if it has this share of the change.
MIN_CHANGE_SHARE = 0.25
# A muted callee is listed if its lower quartile on one side is this factor above its upper
# quartile on the other side.
MIN_MUTED_RATIO = 1.3
# A function muted during start-up has unknown callers, so it is listed under any changed zone
# if it changed by this factor.
MIN_STARTUP_RATIO = 2.5
_MIN_CALL_COUNT = 20
_MIN_MUTED_CHANGE_SHARE = 0.05


class CalleeStatus(StrEnum):
    NEW = "new"
    GONE = "gone"
    MUTED = "muted"


@dataclass(frozen=True)
class CalleeChange:
    """Times are per frame, or per call if the callee is muted. A side that lacks it has None."""

    label: ZoneDescriptor
    status: CalleeStatus
    before_ms: float | None
    after_ms: float | None


class CalleeAnalyzer:
    """`readers` and `measurements` are indexed by side (before, after) and then by run."""

    def __init__(
        self,
        matcher: ZoneMatcher,
        readers: list[list[ZoneReader]],
        measurements: list[list[ZoneMeasurements]],
    ) -> None:
        self._matcher, self._readers, self._measurements = matcher, readers, measurements

    def find_changes(
        self, caller: ZoneKey, change_ms: float, time_ratio: float
    ) -> tuple[CalleeChange, ...]:
        """Return the callees behind `change_ms`. `time_ratio` is the machine's, after / before."""
        min_ms, matcher = MIN_CHANGE_SHARE * abs(change_ms), self._matcher
        before, after = self._measurements
        added = _rank_callees(after, caller, matcher.added_keys, min_ms)
        removed = _rank_callees(before, caller, matcher.removed_keys, min_ms)
        return (
            *(CalleeChange(matcher.labels[key], CalleeStatus.NEW, None, ms) for ms, key in added),
            *(
                CalleeChange(matcher.labels[key], CalleeStatus.GONE, ms, None)
                for ms, key in removed
            ),
            *self._find_muted_changes(caller, change_ms > 0, time_ratio),
        )

    def _find_muted_changes(
        self, caller: ZoneKey, is_slower: bool, time_ratio: float
    ) -> list[CalleeChange]:
        before, after = self._early_calls
        changes_ms: dict[ZoneKey, float] = {}
        startup_keys = set()
        for key in before.keys() & after.keys():
            if min(len(side[key].self_ns) for side in (before, after)) >= _MIN_CALL_COUNT:
                old_ms = _compute_quartiles_ms(before[key]) * time_ratio
                new_ms = _compute_quartiles_ms(after[key])
                fast_ms, slow_ms = (old_ms, new_ms) if is_slower else (new_ms, old_ms)
                if (
                    key.kind == SiteKind.FUNCTION
                    and before[key].is_startup_only
                    and np.all(slow_ms[:2] > MIN_STARTUP_RATIO * fast_ms[:2])
                ):
                    startup_keys.add(key)
                if key in startup_keys or slow_ms[0] > MIN_MUTED_RATIO * fast_ms[2]:
                    changes_ms[key] = slow_ms[1] - fast_ms[1]
        # A zone's early calls may all have had other callers, as during start-up.
        callees = {key for key in changes_ms if caller in before[key].callers | after[key].callers}
        min_ms = _MIN_MUTED_CHANGE_SHARE * max((changes_ms[key] for key in callees), default=0)
        keys = [key for key in callees | startup_keys if changes_ms[key] >= min_ms]
        # A muted zone's change shows in its callers' early calls, so the first muted is the origin.
        keys.sort(key=lambda key: (before[key].last_end_ns, key))
        return [
            CalleeChange(
                self._matcher.labels[key],
                CalleeStatus.MUTED,
                float(_compute_quartiles_ms(before[key])[1]),
                float(_compute_quartiles_ms(after[key])[1]),
            )
            for key in keys[:MAX_CALLEES]
        ]

    @functools.cached_property
    def _early_calls(self) -> list[dict[ZoneKey, EarlyCalls]]:
        """The early calls of each muted zone on each side, pooled over that side's runs."""
        sides: list[dict[ZoneKey, EarlyCalls]] = [{}, {}]
        for side, readers in zip(sides, self._readers, strict=True):
            for reader in readers:
                for key, calls in reader.read_early_calls(self._matcher.muted_keys).items():
                    pooled = side.setdefault(key, EarlyCalls())
                    pooled.self_ns += calls.self_ns
                    pooled.callers |= calls.callers
                    pooled.is_startup_only |= calls.is_startup_only
                    pooled.last_end_ns += calls.last_end_ns
        return sides


def _rank_callees(
    runs: list[ZoneMeasurements], caller: ZoneKey, keys: set[ZoneKey], min_ms: float
) -> list[tuple[float, ZoneKey]]:
    """Return the median time and the key of the longest of `keys` that are folded into `caller`."""
    callee_ms = [run.folded_ms.get(caller, {}) for run in runs]
    medians = [
        (float(np.median([run_ms.get(key, 0) for run_ms in callee_ms])), key)
        for key in {key for run_ms in callee_ms for key in run_ms} & keys
    ]
    return sorted((each for each in medians if each[0] >= min_ms), reverse=True)[:MAX_CALLEES]


def _compute_quartiles_ms(calls: EarlyCalls) -> FloatArray:
    return np.quantile(calls.self_ns, (0.25, 0.5, 0.75)) / 1e6
