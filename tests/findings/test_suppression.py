from dataclasses import replace

import pytest
from findings.fakes import add_call_record, build_idle_game
from hypothesis import given
from hypothesis import strategies as st

from framemeter.findings.finding import Finding
from framemeter.findings.suppression import parse_suppressions, remove_suppressed
from framemeter.format.schema.findings import FindingId

LOAD, TEXT = FindingId.LOAD_IN_LOOP, FindingId.REPEATED_TEXT


@pytest.mark.parametrize(
    ("comment", "expected_ids"),
    [
        ("# framemeter: ignore", [TEXT]),
        ("# noqa  #framemeter:ignore[gl-leak, LOAD_IN_LOOP] a reason", [TEXT]),
        ("# framemeter: ignore[repeated-text]", [LOAD, TEXT]),
        ('; "# framemeter: ignore"', [LOAD, TEXT]),
    ],
)
@pytest.mark.parametrize(("prefix", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_comment_suppresses_its_line(get_findings, comment, expected_ids, prefix, newline):
    builder = build_idle_game(sources={"made.py": f"{prefix}load() {comment}{newline}render()"})
    add_call_record(builder, LOAD, line=1)
    add_call_record(builder, TEXT, line=2)
    assert [finding.id for finding in get_findings(builder)] == expected_ids


def test_a_finding_without_a_line_is_suppressed_by_id_in_an_edited_script(tmp_path):
    builder = build_idle_game(sources={"made.py": "play()\n"}, info={"root": "/missing"})
    source = "play()  # framemeter: ignore\n# framemeter: ignore[gl-error-checks]\n"
    (tmp_path / "made.py").write_text(source)
    named = Finding(FindingId.GL_ERROR_CHECKS, None, None, None, 1.0, "", "", "")
    other = replace(named, id=FindingId.GL_LEAK)
    assert remove_suppressed(builder.save(tmp_path / "built.fmeter"), [named, other]) == [other]


def test_a_comment_covers_its_whole_statement_or_the_next():
    source = "a(\n  1,\n)  # framemeter: ignore[x]\nb()\n# framemeter: ignore\nif c():\n  d()\n"
    assert parse_suppressions(source) == {1: {"x"}, 2: {"x"}, 3: {"x"}, 5: {"*"}, 6: {"*"}}


@given(st.text("a(\"'\\\n\t #[]\0", max_size=30))
def test_comments_before_a_syntax_error_still_apply(rest):
    assert parse_suppressions(f"a()  # framemeter: ignore\n{rest}")[1] == {"*"}
