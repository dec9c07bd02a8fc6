"""Decides which zones of different captures are the same code, and which can be compared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from framemeter.analysis.frame_profile import CALL_KINDS
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.capture import Capture
from framemeter.reader.model import Site


class ZoneKey(NamedTuple):
    """Identifies a zone across builds. `file` is set only if several files have the name."""

    kind: SiteKind
    name: str = ""
    function: str = ""
    file: str = ""


ROOT_KEY = ZoneKey(SiteKind.ROOT)
# Pacing waits and framemeter's overhead.
NON_WORK_KEY = ZoneKey(SiteKind.WAIT)
_MATCHED_BY_NAME = (SiteKind.ZONE, SiteKind.PHASE, SiteKind.GC, SiteKind.PRESENT)
_FOLDED_KINDS = (*CALL_KINDS, SiteKind.LOAD, SiteKind.IMPORT)


@dataclass(frozen=True)
class ZoneDescriptor:
    """A zone's name and location in the last capture that has it. The fields are JSON keys."""

    kind: SiteKind
    name: str
    file: str | None = None
    line: int | None = None
    function: str | None = None


class ZoneMatcher:
    """Matches zones by name and function, never by line.

    A zone that is muted in any run, or that one side lacks, is folded into its caller in every
    run. Muting, renaming or splitting a function therefore moves no time between compared zones.
    """

    def __init__(self, before: Sequence[Capture], after: Sequence[Capture]) -> None:
        captures = [*before, *after]
        self._ambiguous_keys = {key for each in captures for key in _find_ambiguous_keys(each)}
        self.labels: dict[ZoneKey, ZoneDescriptor] = {}
        self.muted_keys: set[ZoneKey] = set()
        before_keys, after_keys = set[ZoneKey](), set[ZoneKey]()
        for index, capture in enumerate(captures):
            for site, key in zip(capture.sites, self.get_site_keys(capture), strict=True):
                if key is not None:
                    (before_keys if index < len(before) else after_keys).add(key)
                    self.labels[key] = _build_label(capture, site)
                    if site.id in capture.muted_ns and key != NON_WORK_KEY:
                        self.muted_keys.add(key)
        self.removed_keys, self.added_keys = before_keys - after_keys, after_keys - before_keys
        # A collection or a present on one side only is not renamed code, so it is never folded.
        unfoldable = {key for key in self.labels if key.kind in (SiteKind.GC, SiteKind.PRESENT)}
        keys = ((before_keys & after_keys) | unfoldable) - self.muted_keys
        self.compared_keys = [NON_WORK_KEY, ROOT_KEY, *sorted(keys - {ROOT_KEY, NON_WORK_KEY})]

    def get_site_keys(self, capture: Capture) -> list[ZoneKey | None]:
        """Return each site's key. A site inside a library has None: its time is its caller's."""
        return [self._get_key(capture, site) for site in capture.sites]

    def _get_key(self, capture: Capture, site: Site) -> ZoneKey | None:
        if site.kind == SiteKind.ROOT:
            return ROOT_KEY
        if site.kind in (SiteKind.WAIT, SiteKind.OVERHEAD):
            return NON_WORK_KEY
        if site.kind in _MATCHED_BY_NAME:
            return ZoneKey(site.kind, site.name)
        if site.kind == SiteKind.LINE or (site.kind in _FOLDED_KINDS and not site.is_user_code):
            return None
        key = ZoneKey(site.kind, site.name, site.function)
        return (
            key._replace(file=capture.get_relative_path(site))
            if key in self._ambiguous_keys
            else key
        )


def _find_ambiguous_keys(capture: Capture) -> list[ZoneKey]:
    files_by_key = defaultdict(set)
    for site in capture.sites:
        if site.is_user_code:
            files_by_key[ZoneKey(site.kind, site.name, site.function)].add(site.file)
    return [key for key, files in files_by_key.items() if len(files) > 1]


def _build_label(capture: Capture, site: Site) -> ZoneDescriptor:
    if not site.is_user_code:
        return ZoneDescriptor(site.kind, site.name)
    return ZoneDescriptor(
        site.kind, site.name, capture.get_relative_path(site), site.line, site.function or None
    )
