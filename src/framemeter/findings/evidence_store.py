"""Accumulates a detector's samples by key, in bounded memory."""

from collections import deque
from collections.abc import Callable, Hashable, ItemsView

from framemeter.findings.sampling_scheduler import FrameClock

# Evidence that has had a streak this long is never evicted.
CONFIRMED_STREAK = 3


class Evidence[Sample]:
    """The history of one key. A sample is positive if it shows the suspected mistake."""

    def __init__(self, first_frame: int, max_samples: int) -> None:
        self.samples: deque[Sample] = deque(maxlen=max_samples)  # the latest positive ones
        self.sample_count = self.positive_count = 0
        self.streak = self.longest_streak = 0  # consecutive positive samples
        self.first_frame = self.streak_start_frame = first_frame
        self.last_window = 0
        self.written_count = 0  # `sample_count` at the last write


class EvidenceStore[Key: Hashable, Sample]:
    """Keeps the last `max_samples` positive samples of at most `max_keys` keys.

    A streak counts for `longest_streak` once it spans `min_streak_frames`. `write` stores one
    key's evidence in the capture. It is called at geometrically growing intervals, so a recording
    of any length has few records. Without `write`, the owner reads `items` itself.
    """

    def __init__(
        self,
        clock: FrameClock,
        *,
        max_keys: int,
        max_samples: int,
        min_streak_frames: int = 0,
        write: Callable[[Key, Evidence[Sample]], None] | None = None,
    ) -> None:
        self._clock = clock
        self._max_keys, self._max_samples = max_keys, max_samples
        self._min_streak_frames = min_streak_frames
        self._write = write
        self._evidence: dict[Key, Evidence[Sample]] = {}

    def items(self) -> ItemsView[Key, Evidence[Sample]]:
        return self._evidence.items()

    def add_sample(
        self, key: Key, sample: Sample | None, window: int = 0
    ) -> Evidence[Sample] | None:
        """Add a positive `sample`, or None for a negative one, which ends the streak.

        If the caller numbers its windows with `window`, a window with no sample for `key` also
        ends the streak. Return None if `key` is not tracked.
        """
        frame_number = self._clock.get_frame_number()
        evidence = self._evidence.get(key)
        if evidence is None:
            if sample is None or not self._make_room(window):
                return None
            evidence = self._evidence[key] = Evidence(frame_number, self._max_samples)
        if sample is None or evidence.last_window < window - 1:
            evidence.streak = 0
        evidence.last_window = window
        evidence.sample_count += 1
        if sample is not None:
            evidence.samples.append(sample)
            evidence.positive_count += 1
            evidence.streak += 1
            if evidence.streak == 1:
                evidence.streak_start_frame = frame_number
            if frame_number - evidence.streak_start_frame >= self._min_streak_frames:
                evidence.longest_streak = max(evidence.longest_streak, evidence.streak)
        if evidence.sample_count > evidence.written_count * 5 // 4:
            self._write_if_changed(key, evidence)
        return evidence

    def flush(self) -> None:
        """Write all evidence that has changed since its last write."""
        for key, evidence in list(self._evidence.items()):
            self._write_if_changed(key, evidence)

    def _write_if_changed(self, key: Key, evidence: Evidence[Sample]) -> None:
        if self._write and evidence.written_count != evidence.sample_count:
            evidence.written_count = evidence.sample_count
            self._write(key, evidence)

    def _make_room(self, window: int) -> bool:
        """If the store is full, evict the oldest unconfirmed key whose streak has ended."""
        if len(self._evidence) < self._max_keys:
            return True
        for key, evidence in self._evidence.items():
            has_ended = not evidence.streak or evidence.last_window < window - 1
            if has_ended and evidence.longest_streak < CONFIRMED_STREAK:
                self._write_if_changed(key, self._evidence.pop(key))
                return True
        return False
