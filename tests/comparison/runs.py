"""Synthetic runs of one game, on a simulated machine with adjustable time_scale and load."""

import random
from dataclasses import dataclass, field

from capture_builder import CaptureBuilder, FrameSpec, SiteSpec

from framemeter.comparison.evaluation import Comparison
from framemeter.format.constants import ENTER, EXIT
from framemeter.reader.capture import Capture
from framemeter.summary import Summary

MS = 1_000_000
BUDGET_NS = 16 * MS
# Self times in milliseconds, by call path.
GAME = {
    "update": 0.2,
    "update/ai": 0.5,
    "update/physics": 1.5,
    "draw": 0.3,
    "draw/sprites": 2.0,
    "draw/hud": 0.4,
    "flip": 0.1,
}
_KINDS = {"flip": "present", "tick": "wait", "sleep": "blocking"}


@dataclass
class Run:
    """`changes` overrides `GAME` with a time, a function of the frame number, or None to remove.

    `preemption_rate` is how often the thread loses the CPU, for 3 ms, per ms that it runs.
    """

    changes: dict = field(default_factory=dict)
    seed: int = 0
    frames: int = 200
    time_scale: float = 1
    preemption_rate: float = 0
    vsync: bool = False
    muted: tuple = ()
    file: str = "game.py"
    root: str = "/home/game"
    level: str = "full"
    info: dict = field(default_factory=dict)
    counters: dict = field(default_factory=dict)

    def save(self, path):
        self._random, self._events, self._now = random.Random(self.seed), [], MS
        self._costs = {name: ms for name, ms in (GAME | self.changes).items() if ms is not None}
        boundaries, frames = [self._now], []
        for number in range(self.frames):
            frames.append(self._simulate_frame(number))
            boundaries.append(self._now)
        CaptureBuilder(
            {"Main": self._events if self.level == "full" else []},
            boundaries={"frames": boundaries},
            counters={name: [value] * self.frames for name, value in self.counters.items()},
            counter_kind="count",
            muted=self.muted,
            muted_at_ns=boundaries[40] if self.muted else 0,
            initial_level=self.level,
            info={"program": "game.py", "root": self.root} | self.info,
            get_site=self._get_site,
            get_frame=frames.__getitem__,
        ).save(path)
        return path

    def _get_site(self, site_id, name):
        kind = _KINDS.get(name, "function") if site_id else "root"
        return SiteSpec(kind, f"{self.root}/{self.file}", 10 * site_id + self.seed, name)

    def _simulate_frame(self, number):
        self._number, self._start, self._cpu = number, self._now, 0
        for name in sorted((n for n in self._costs if "/" not in n), key=lambda n: n == "flip"):
            self._simulate_call(name)
        wait_ns = max(self._start + BUDGET_NS - self._now, 1)
        self._events += [(self._now, ENTER, "flip" if self.vsync else "tick")]
        self._now += wait_ns
        self._events += [(self._now, EXIT, "")]
        wait_ns, present_ns = (0, wait_ns) if self.vsync else (wait_ns, 0)
        cpu_ns = self._cpu if self.level == "full" else -1
        return FrameSpec(wait_ns, present_ns, cpu_ns, BUDGET_NS)

    def _simulate_call(self, path):
        name, cost = path.rpartition("/")[2], self._costs[path]
        ms = (cost(self._number) if callable(cost) else cost) * self._random.uniform(0.95, 1.05)
        is_recorded = name not in self.muted or self._number < 40
        self._events += [(self._now, ENTER, name)] * is_recorded
        is_waiting = name in ("sleep", "flip")
        self_ns = round(ms * MS * (1 if is_waiting else self.time_scale))
        self._cpu += 0 if is_waiting else self_ns
        self._now += self_ns + 3 * MS * int(ms * self.preemption_rate + self._random.random())
        for callee in self._costs:
            if callee.rpartition("/")[0] == path:
                self._simulate_call(callee)
        self._events += [(self._now, EXIT, "")] * is_recorded


def compare_runs(directory, before, after):
    """Each side is a run, or a list of them. Every run gets a different seed."""
    sides, seed = [], 0
    for runs in (before, after):
        sides.append([])
        for run in runs if isinstance(runs, list) else [runs]:
            seed += 1
            path = Run(**vars(run) | {"seed": run.seed + seed}).save(directory / f"{seed}.fmeter")
            sides[-1].append(Summary(Capture(path)))
    return Comparison(*sides)
