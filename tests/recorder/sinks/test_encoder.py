import json
from compression import zstd

from framemeter.format import records
from framemeter.format.anonymizer import Anonymizer
from framemeter.format.schema.core import SampleRecord, SiteRecord, ThreadRecord
from framemeter.format.schema.kinds import SiteKind
from framemeter.recorder.sinks.encoder import Encoder


def parse_record(parts):
    [packed] = parts
    body = zstd.decompress(packed[records.HEADER_SIZE :])
    return records.parse_header(packed, 0), json.loads(body)


def test_paths_are_anonymized_but_names_that_resemble_them_are_not():
    site = SiteRecord(SiteKind.ZONE, "/game/zone", "/game/main.py", 7, "", "", True, 0)
    parts = Encoder(Anonymizer("/game")).encode_metadata([site, ThreadRecord(1, "/game/thread")])
    assert parse_record(parts)[1] == {
        "sites": [["zone", "/game/zone", "main.py", 7, "", "", True, 0]],
        "threads": [[1, "/game/thread"]],
    }


def test_a_record_of_samples_has_their_time_range_in_its_header():
    samples = [SampleRecord(1, 100, 10, (2,)), SampleRecord(1, 300, 20, ())]
    header, body = parse_record(Encoder().encode_timed_records(samples))
    assert (header.start, header.end) == (90, 300)
    assert body == {"samples": [[1, 100, 10, [2]], [1, 300, 20, []]]}
