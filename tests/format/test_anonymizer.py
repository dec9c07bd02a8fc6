import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import posix

from framemeter.format.anonymizer import Anonymizer, expand_location

ACCOUNT = "account7"
COMPONENTS = st.lists(st.sampled_from(["a", "é b", "x.y", ACCOUNT, f"of-{ACCOUNT}"]), max_size=4)


@posix
@given(st.sampled_from(["", "/home", f"/home/{ACCOUNT}", f"/home/{ACCOUNT}/game"]), COMPONENTS)
def test_a_location_loses_the_account_name_and_can_be_restored(prefix, components):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("HOME", f"/home/{ACCOUNT}")
        monkeypatch.setenv("USER", ACCOUNT)
        path, anonymizer = "/".join([prefix, *components, "f.png"]), Anonymizer("/opt/game")
        assert ACCOUNT not in anonymizer.anonymize_location(path) + anonymizer.anonymize_path(path)
        assert path in expand_location(anonymizer.anonymize_location(path))


@posix
@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/home/game/game/game.py", "game.py"),
        ("/home/game/game/.venv/lib/python3.15/site-packages/pygame/sprite.py", "pygame/sprite.py"),
        ("/home/game/games/a.png", "~/games/a.png"),
        ("/home/gamer/a.png", "/home/gamer/a.png"),
        ("art/game.png", "art/game.png"),
        ("../../home/game/a.png", "../../home/<user>/a.png"),
        ("<string>", "<string>"),
    ],
)
def test_an_account_name_that_is_a_common_word_is_kept_in_project_paths(
    monkeypatch, path, expected
):
    monkeypatch.setenv("HOME", "/home/game")
    monkeypatch.setenv("USER", "game")
    assert Anonymizer("/home/game/game").anonymize_path(path) == expected
