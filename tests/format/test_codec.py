import json
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.format.schema import core
from framemeter.format.schema.codec import (
    ArrayRecord,
    DecodeContext,
    MalformedRecordError,
    ObjectRecord,
    ScalarRecord,
    SiteId,
    Stored,
    define_record,
    encode_record,
    get_decoder,
)
from framemeter.format.schema.kinds import Level, SiteKind

CONTEXT = DecodeContext(site_count=10)


@define_record
class Location(ArrayRecord):
    PATH_FIELDS = ("file",)
    file: str
    function: str
    line: int = 0


@define_record
class Name(ScalarRecord):
    text: str


@define_record
class Evidence(ObjectRecord):
    site_id: Annotated[SiteId, Stored("site")]
    level: Level
    ratio: float | None
    locations: list[Location]
    names: dict[str, Name]
    pair: tuple[int, str | int]
    flags: tuple[bool, ...] = ()
    has_ended: Annotated[bool, Stored("ended", omit_default=True)] = False


INTEGERS = st.integers(-(10**18), 10**18)
EVIDENCE = st.builds(
    Evidence,
    site_id=st.integers(0, CONTEXT.site_count - 1),
    level=st.sampled_from(Level),
    ratio=st.none() | st.floats(-1e18, 1e18),
    locations=st.lists(st.builds(Location, st.text(), st.text(), INTEGERS), max_size=3),
    names=st.dictionaries(st.text(), st.builds(Name, st.text()), max_size=3),
    pair=st.tuples(INTEGERS, st.text() | INTEGERS),
    flags=st.lists(st.booleans(), max_size=3).map(tuple),
    has_ended=st.booleans(),
)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda items: st.lists(items, max_size=3) | st.dictionaries(st.text(max_size=3), items),
    max_leaves=5,
)
EXAMPLE = Evidence(3, Level.FULL, None, [Location("a.py", "f", 7)], {"k": Name("n")}, (1, "x"))
STORED_EXAMPLE = {
    "site": 3,
    "level": "full",
    "ratio": None,
    "locations": [["a.py", "f", 7]],
    "names": {"k": "n"},
    "pair": [1, "x"],
    "flags": [],
}


def decode_record(record_class, value, context):
    return get_decoder(record_class)(value, context)


def convert_to_json(record):
    return json.loads(json.dumps(encode_record(record), allow_nan=False))


def list_slots(value):
    """Return every (container, key) pair within a JSON value."""
    if not isinstance(value, (list, dict)):
        return []
    keys = range(len(value)) if isinstance(value, list) else value
    return [slot for key in keys for slot in [(value, key), *list_slots(value[key])]]


def test_the_base_class_and_the_annotations_determine_the_stored_form():
    assert encode_record(EXAMPLE) == STORED_EXAMPLE
    assert decode_record(Evidence, STORED_EXAMPLE | {"ended": True}, CONTEXT).has_ended


@given(EVIDENCE)
def test_a_record_round_trips_through_json(record):
    decoded = decode_record(Evidence, convert_to_json(record), CONTEXT)
    assert decoded == record
    assert decoded.level is record.level


@given(EVIDENCE, JSON_VALUES, st.data())
def test_a_corrupted_value_is_rejected_or_decoded_without_loss(record, replacement, data):
    stored = convert_to_json(record)
    container, key = data.draw(st.sampled_from(list_slots(stored)))
    container[key] = replacement
    try:
        decoded = decode_record(Evidence, stored, CONTEXT)
    except MalformedRecordError:
        return
    assert decode_record(Evidence, convert_to_json(decoded), CONTEXT) == decoded


@pytest.mark.parametrize(
    "change",
    [
        {"site": 10},
        {"site": -1},
        {"site": True},
        {"level": "verbose"},
        {"level": ["full"]},
        {"ratio": "1"},
        {"ratio": float("nan")},
        {"ratio": float("inf")},
        {"locations": [["a.py"]]},
        {"locations": [["a.py", "f", 7.0]]},
        {"locations": [["a.py", "f", 2**63]]},
        {"locations": {}},
        {"names": {"k": None}},
        {"pair": [1]},
        {"pair": [1, None]},
        {"flags": [1]},
    ],
    ids=str,
)
def test_a_value_of_the_wrong_type_or_range_is_rejected(change):
    with pytest.raises(MalformedRecordError):
        decode_record(Evidence, STORED_EXAMPLE | change, CONTEXT)


def test_records_are_compared_by_class_and_by_value():
    assert len({Name("a"), Name("a"), Name("b"), core.SeriesRecord("a")}) == 3
    assert Name("a") != Name("b") and Name("a") != core.SeriesRecord("a")
    assert repr(Name("a")) == "Name(text='a')"


def test_only_a_field_with_a_default_may_be_missing():
    stored = STORED_EXAMPLE.copy()
    del stored["flags"]
    assert decode_record(Evidence, stored, CONTEXT) == EXAMPLE
    assert decode_record(Location, ["a.py", "f"], CONTEXT).line == 0
    del stored["ratio"]
    with pytest.raises(MalformedRecordError, match="ratio"):
        decode_record(Evidence, stored, CONTEXT)


def test_keys_items_and_kinds_from_a_later_release_are_accepted():
    stored = STORED_EXAMPLE | {"new": {}, "locations": [["a.py", "f", 7, "new"]]}
    assert decode_record(Evidence, stored, CONTEXT) == EXAMPLE
    site = decode_record(core.SiteRecord, ["audio", "", "", 0, "", "", True, 0], CONTEXT)
    assert isinstance(site.kind, SiteKind) and encode_record(site)[0] == "audio"


def test_only_path_fields_are_filtered_on_writing_and_migrated_on_reading():
    expected = {"locations": [["A.PY", "f", 7]], "names": {"k": "N"}, "pair": [1, "X"]}
    assert encode_record(EXAMPLE, str.upper) == STORED_EXAMPLE | expected
    migrated = decode_record(Evidence, STORED_EXAMPLE, DecodeContext(10, str.upper))
    assert encode_record(migrated) == STORED_EXAMPLE | expected
