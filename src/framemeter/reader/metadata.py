"""Decodes a capture's metadata: everything but frames and events. Times are still in ticks."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from framemeter.format import constants
from framemeter.format.anonymizer import abbreviate_conventional_home
from framemeter.format.schema import codec, core
from framemeter.format.schema.codec import MetadataRecord
from framemeter.format.schema.kinds import CounterKind, SiteKind
from framemeter.reader.model import Damage, DamageKind, Site

# Decoded as soon as they are read, so that their JSON values need not be kept.
_CORE_CLASSES = (
    core.SourceHashRecord,
    core.ThreadRecord,
    core.SeriesRecord,
    core.CounterRecord,
    core.LevelRecord,
    core.MutedSiteRecord,
    core.DroppedEventsRecord,
    core.SampleRecord,
    core.StallRecord,
)
# The index of these records is their id, so a skipped entry leaves a placeholder.
_PLACEHOLDERS: dict[type, MetadataRecord] = {
    core.SiteRecord: core.SiteRecord(SiteKind.FUNCTION, "(damaged)", "", 0, "", "", False, 0),
    core.SeriesRecord: core.SeriesRecord("(damaged)"),
    core.CounterRecord: core.CounterRecord("(damaged)", CounterKind.GAUGE),
}
# Allows for threads that race to create sites at the recorder's limit.
_MAX_SITE_COUNT = constants.MAX_SITES + 16


@codec.define_record
class CaptureInfo(
    core.RunDescription, core.EngineInfo, core.ErrorCounts, core.DisabledFeatures, core.EndMark
):
    """The merged `info` entries of a capture."""


class Metadata:
    """A malformed entry is skipped, and added to `damage`."""

    def __init__(self, damage: set[Damage]) -> None:
        self.info = CaptureInfo()
        self.sites: list[Site] = []
        # The JSON values under the keys of findings, graphics and later releases.
        self._feature_entries: dict[str, list[Any]] = {}
        self._damage = damage
        self._context = codec.DecodeContext()
        # These three are by record class.
        self._records: dict[type, list[Any]] = defaultdict(list)
        self._decoded_counts: Counter[type] = Counter()
        self._merged_objects: dict[type, dict[str, Any]] = defaultdict(dict)

    @property
    def has_full_paths(self) -> bool:
        """Release 0.1.0 stored absolute paths, and no `root_inode`."""
        return self.info.root_inode is None

    def add_body(self, body: bytes) -> None:
        """Raise ValueError unless `body` is a JSON object of lists, within the format's limits."""
        entries = json.loads(body)
        if type(entries) is not dict or any(type(each) is not list for each in entries.values()):
            raise ValueError("a metadata record must be a JSON object of lists")
        for info in self._decode_entries(CaptureInfo, entries.pop(CaptureInfo.KEY, [])):
            self.info = info
        self._context.migrate_path = abbreviate_conventional_home if self.has_full_paths else None
        if self.has_full_paths:
            root = abbreviate_conventional_home(f"{self.info.root}/")[:-1]
            self.info = replace(self.info, root=root)
        sites = self._decode_entries(core.SiteRecord, entries.pop(core.SiteRecord.KEY, []))
        self.sites += [
            Site(
                site_id,
                site.kind,
                site.name,
                site.file,
                site.line,
                site.function,
                site.category,
                site.is_user_code,
                site.callee_id,
            )
            for site_id, site in enumerate(sites, len(self.sites))
        ]
        sites.clear()
        self._context.site_count = len(self.sites)
        for record_class in _CORE_CLASSES:
            self._decode_entries(record_class, entries.pop(record_class.KEY, []))
        for key, values in entries.items():
            self._feature_entries.setdefault(key, []).extend(values)
        series, counters = self._records[core.SeriesRecord], self._records[core.CounterRecord]
        if (
            len(self.sites) > _MAX_SITE_COUNT
            or len(series) >= constants.MAX_SERIES
            or len(counters) > constants.MAX_COUNTERS
        ):
            del series[constants.MAX_SERIES - 1 :], counters[constants.MAX_COUNTERS :]
            raise ValueError("the capture has more sites, series or counters than format 1 allows")

    def get_records[R: MetadataRecord](self, record_class: type[R]) -> list[R]:
        entries = self._feature_entries.get(record_class.KEY, [])
        return self._decode_entries(record_class, entries[self._decoded_counts[record_class] :])

    def _decode_entries[R: MetadataRecord](
        self, record_class: type[R], entries: list[Any]
    ) -> list[R]:
        """Decode `entries`, and return all the records of `record_class` so far."""
        records, decode = self._records[record_class], codec.get_decoder(record_class)
        is_merged = issubclass(record_class, codec.MergedRecord)
        for entry in entries:
            try:
                if is_merged and type(entry) is dict:
                    merged = self._merged_objects[record_class] | entry
                    records[:] = filter(None, [decode(merged, self._context)])
                    self._merged_objects[record_class] = merged
                else:
                    records.append(decode(entry, self._context))
            except codec.MalformedRecordError:
                message = f"a {record_class.KEY!r} entry cannot be read"
                self._damage.add(Damage(message, DamageKind.METADATA))
                if record_class in _PLACEHOLDERS:
                    records.append(_PLACEHOLDERS[record_class])
        self._decoded_counts[record_class] += len(entries)
        return records
