import pytest
from capture_builder import CaptureBuilder, SiteSpec, make_zone
from hypothesis import given
from hypothesis import strategies as st

from framemeter.format.schema import core
from framemeter.format.schema.codec import ArrayRecord, MergedRecord, SiteId, define_record
from framemeter.format.schema.kinds import GC_SITE_NAMES, CounterKind, EndReason
from framemeter.reader.model import DamageKind
from framemeter.recorder.sinks.encoder import Encoder


@define_record
class LoadRecord(ArrayRecord):
    KEY = "test_loads"
    site_id: SiteId
    path: str


@define_record
class DriverName(MergedRecord):
    KEY = "test_driver"
    name: str


@define_record
class DriverError(MergedRecord):
    KEY = "test_driver"
    error: str | None


KEYS = "info sites sources threads series counters levels muted dropped samples stalls".split()
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
INFO_KEYS = st.sampled_from(["root", "budget_ms", "end", "labels", "problems", "started"])
ENTRIES = (
    SCALARS
    | st.lists(SCALARS | st.lists(SCALARS, max_size=2), max_size=8)
    | st.dictionaries(INFO_KEYS, SCALARS | st.dictionaries(st.text(max_size=3), SCALARS))
)


def append_records(capture, *records):
    with open(capture.path, "ab") as file:
        file.writelines(Encoder().encode_metadata(records))
    assert capture.refresh()


def test_a_malformed_entry_is_skipped_and_counted_as_damage(project):
    entries = [[0, "a.png"], [99, "unknown site"], "text", [0, "b.png"]]
    capture = CaptureBuilder(raw_entries={LoadRecord.KEY: entries}).save(project.capture)
    assert [record.path for record in capture.get_records(LoadRecord)] == ["a.png", "b.png"]
    [damage] = capture.damage
    assert (damage.kind, capture.complete) == (DamageKind.METADATA, False)
    assert LoadRecord.KEY in damage.message


@given(key=st.sampled_from([*KEYS, LoadRecord.KEY]), entries=st.lists(ENTRIES, max_size=3))
def test_no_entry_prevents_reading_the_rest_of_a_capture(tmp_path_factory, key, entries):
    builder = CaptureBuilder(
        {"main": make_zone("update", 10, 20)},
        boundaries={"frames": [5, 25]},
        raw_entries={key: entries},
    )
    capture = builder.save(tmp_path_factory.getbasetemp() / "entries.fmeter")
    assert "update" in capture.zones()["name"] and len(capture.main_series) == 1
    for records in (capture.get_records(LoadRecord), capture.samples, capture.stalls):
        assert len(records) <= len(entries)


def test_a_malformed_site_or_counter_keeps_the_ids_of_later_ones(project):
    site = ["zone", "later", "", 0, "", "", True, 0]
    entries = {"sites": [["zone"], site], "counters": [7, ["later", "count"]]}
    capture = CaptureBuilder(raw_entries=entries).save(project.capture)
    assert (capture.sites[2].id, capture.sites[2].name) == (2, "later")
    assert capture.counter_records[1] == core.CounterRecord("later", CounterKind.COUNT)
    assert len(capture.damage) == 2


@pytest.mark.parametrize("stack", [[0, 1], [-1], [True], ["0"], {}, 0])
def test_a_sample_with_an_invalid_stack_is_damage(project, stack):
    samples = [[1, 1, 1, stack], [1, 1, 1, [0]]]
    capture = CaptureBuilder(raw_entries={"samples": samples}).save(project.capture)
    assert capture.damage and [sample.sites for sample in capture.samples] == [(0,)]


def test_an_unknown_key_is_not_damage(project):
    assert CaptureBuilder(raw_entries={"later": [None, {}]}).save(project.capture).complete


def test_records_appended_to_a_live_capture_are_decoded_once(project):
    capture = CaptureBuilder(records=[LoadRecord(0, "a.png")]).save(project.capture)
    assert capture.get_records(LoadRecord) == [LoadRecord(0, "a.png")]
    append_records(capture, LoadRecord(0, "b.png"))
    assert capture.get_records(LoadRecord) == [LoadRecord(0, "a.png"), LoadRecord(0, "b.png")]


def test_classes_that_share_a_key_each_read_their_latest_fields(project):
    builder = CaptureBuilder(records=[DriverName("first"), DriverName("second")])
    capture = builder.save(project.capture)
    assert capture.get_merged_record(DriverError) is None
    append_records(capture, DriverError(None))
    assert capture.get_merged_record(DriverError) == DriverError(None)
    assert capture.get_merged_record(DriverName) == DriverName("second")


def test_no_part_of_a_malformed_update_is_applied(project):
    updates = [{"program": "other.py", "pid": "text"}, {"cores": 2}]
    capture = CaptureBuilder(raw_entries={"info": updates}).save(project.capture)
    assert capture.damage and (capture.info.program, capture.info.cores) == ("made.py", 2)


def test_an_end_mark_can_be_revoked(project):
    capture = CaptureBuilder().save(project.capture)
    assert capture.info.end_reason is EndReason.STOPPED
    append_records(capture, core.EndMark(end_reason=None))
    assert (capture.info.end_reason, capture.info.program) == (None, "made.py")
    assert not capture.complete


def test_an_impossible_budget_is_damage(project):
    capture = CaptureBuilder(raw_entries={"info": [{"budget_ms": -1}]}).save(project.capture)
    assert capture.damage and capture.info.budget_ms is None


@pytest.mark.parametrize(("root_inode", "home"), [(None, "~"), (2**100, "/home/player")])
def test_only_a_capture_with_full_paths_is_migrated(project, root_inode, home):
    builder = CaptureBuilder(info={"root": "/home/player", "root_inode": root_inode})
    site_id = builder.get_site_id("load", SiteSpec(file="/home/player/game.py"))
    builder.records.append(LoadRecord(site_id, "/home/player/a.png"))
    capture = builder.save(project.capture)
    assert (capture.info.root, capture.sites[site_id].file) == (home, f"{home}/game.py")
    assert capture.get_records(LoadRecord) == [LoadRecord(site_id, f"{home}/a.png")]


def test_only_a_gc_site_has_a_generation(project):
    builder = CaptureBuilder()
    builder.get_site_id("garbage collection, generation 2", SiteSpec("gc"))
    builder.get_site_id(GC_SITE_NAMES[1], SiteSpec("zone"))
    assert [site.gc_generation for site in builder.save(project.capture).sites] == [None, 2, None]
