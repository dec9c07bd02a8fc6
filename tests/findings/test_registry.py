"""Ranking, the cost threshold, advice from plug-ins, and malformed evidence."""

import math
import random
from dataclasses import replace

import pytest
from capture_builder import FrameSpec
from findings.collection_growth.test_rules import build_growth
from findings.extra_presents.test_rules import FLIP, UPDATE, build_presents
from findings.fakes import add_call_record, build_idle_game
from findings.gc_pauses.test_rules import build_pauses

from framemeter.findings import registry
from framemeter.format.schema.codec import encode_record
from framemeter.format.schema.findings import EngineAdvice, FindingId
from framemeter.format.schema.kinds import SiteKind
from framemeter.summary import Summary

LOAD, TEXT = FindingId.LOAD_IN_LOOP, FindingId.REPEATED_TEXT
BAD_VALUES = [None, "text", [], {}, 1 << 70, float("nan"), 1e-320, 0, -1]


def test_every_id_has_a_rule():
    assert registry.RULES.keys() == set(FindingId)


def test_findings_are_ranked_by_cost_with_unknown_costs_last(get_findings):
    builder = build_idle_game()
    for line, cost_ns in enumerate([None, 200_000, 900_000], 1):
        add_call_record(builder, LOAD, line=line, cost_ns=cost_ns)
    add_call_record(builder, TEXT, cost_ns=500_000)
    assert [finding.ms_per_frame for finding in get_findings(builder)] == [0.9, 0.5, 0.2, None]


@pytest.mark.parametrize(
    ("work_ms", "min_cost_ms"), [(1, registry.MIN_COST_MS), (50, 50 * registry.MIN_WORK_FRACTION)]
)
def test_the_threshold_is_absolute_or_relative_to_the_work(get_findings, work_ms, min_cost_ms):
    builder = build_idle_game(work_ms)
    add_call_record(builder, LOAD, line=1, cost_ns=int(min_cost_ms * 0.9e6))
    add_call_record(builder, LOAD, line=2, cost_ns=int(min_cost_ms * 1.1e6))
    assert [finding.line for finding in get_findings(builder)] == [2]


def test_the_last_stored_advice_replaces_the_fix_of_its_id_only(get_findings):
    stored = [EngineAdvice("toy", LOAD, fix) for fix in ("Old.", "Use {toy}.")]
    builder = build_idle_game(records=[*stored, EngineAdvice("toy", "unknown-id", "Ignored.")])
    add_call_record(builder, LOAD, "pygame.image.load")
    add_call_record(builder, TEXT, "pygame.font.Font.render")
    load, text = get_findings(builder)
    assert load.fix == "Use {toy}." and "lru_cache" in text.fix


def test_a_record_of_an_unknown_finding_is_ignored(get_findings):
    assert get_findings(add_call_record(build_idle_game(), "from-a-later-release")) == []


def test_an_error_in_a_rule_is_not_reported_as_damage(get_findings, monkeypatch):
    monkeypatch.setitem(registry.RULES, LOAD, lambda context: context.missing_attribute)
    with pytest.raises(AttributeError, match="missing_attribute"):
        get_findings(build_idle_game())


@pytest.mark.parametrize("value", BAD_VALUES, ids=repr)
def test_a_bad_value_in_any_field_loses_no_other_finding(tmp_path, value):
    builder = add_call_record(add_call_record(build_idle_game(), TEXT), LOAD)
    call_entry = encode_record(builder.records.pop())
    growth_entry = {"path": ["main", "shots"], "sizes": [[1, 20], [5, 30], [9, 40]]}
    for key, entry in (("waste", call_entry), ("growth", growth_entry)):
        for field in entry:
            builder.raw_entries = {key: [entry | {field: value}]}
            findings = Summary(builder.save(tmp_path / "bad.fmeter")).findings
            assert TEXT in [finding.id for finding in findings], field


@pytest.mark.parametrize(
    ("key", "fields"),
    [
        ("waste", {"site": 999}),
        ("waste", {"repeats": 0}),
        ("waste", {"calls": 0}),
        ("growth", {"path": ["[0]"]}),
        ("growth", {"sizes": [[1, 20], [9, 40]]}),
        ("growth", {"sizes": [[1, 20], [9, 30], [9, 40]]}),
        ("growth", {"sizes": [[1, 20], [5, 20], [9, 20]]}),
    ],
)
def test_impossible_evidence_is_skipped_as_damage(tmp_path, key, fields):
    builder = add_call_record(build_idle_game(), LOAD)
    valid_entries = {
        "waste": encode_record(builder.records.pop()),
        "growth": {"path": ["main", "shots"], "sizes": [[1, 20], [5, 30], [9, 40]]},
    }
    builder.raw_entries = {key: [valid_entries[key] | fields]}
    capture = builder.save(tmp_path / "bad.fmeter")
    assert Summary(capture).findings == [] and capture.damage


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_no_rule_fails_on_implausible_frames_sites_or_sizes(tmp_path, seed):
    generator, numbers = random.Random(seed), [0, -1, 1, 10**6, 10**9, 2**61, -(2**61)]
    builder = [build_pauses(), build_presents({UPDATE: 2, FLIP: 1}), build_growth()][seed % 3]
    get_valid_site = builder.get_site

    def get_site(site_id, name):
        changes = [
            {},
            {"kind": generator.choice(list(SiteKind))},
            {"file": generator.choice(["", "\0", "..", "a" * 5000])},
            {"line": generator.choice(numbers)},
        ]
        return replace(get_valid_site(site_id, name), **generator.choice(changes))

    def get_frame(number):
        frame = FrameSpec()
        field = generator.choice(list(vars(frame)))
        return replace(frame, **{field: generator.choice(numbers)}) if number % 5 == 0 else frame

    frames, lengths = (sorted(generator.sample(numbers, 3)) for _ in range(2))
    sizes = list(zip(frames, lengths, strict=True))
    builder.raw_entries = {"growth": [{"path": ["shots"], "sizes": sizes}]}
    builder.get_site, builder.get_frame = get_site, get_frame
    for name, text in builder.sources.items():
        (tmp_path / name).write_bytes(text.encode())
    findings = Summary(builder.save(tmp_path / "fuzzed.fmeter")).findings
    assert all(math.isfinite(finding.ms_per_frame) for finding in findings)
