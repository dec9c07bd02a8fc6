import pytest

import framemeter as fm
from framemeter.format.labels import check_labels


def test_labels_are_stripped_and_converted_to_str():
    labels = {" build ": 14, "level": " a=b ", "speed": 1.5}
    assert check_labels(labels) == {"build": "14", "level": "a=b", "speed": "1.5"}


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("build=1", "must be a dict"),
        ({1: "a"}, "name must be a str"),
        ({"build": None}, "value a str or a number"),
        ({"": "a"}, "needs a name"),
        ({"a=b": "c"}, "needs a name"),
        ({"build": " "}, "has no value"),
        ({"build": "x" * 257}, "over 256 characters"),
        ({str(n): n for n in range(33)}, "may be 32 labels"),
    ],
)
def test_invalid_labels_are_rejected_before_recording(tmp_path, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fm.start("game.fmeter", labels=labels)
    assert not list(tmp_path.iterdir())


def test_run_accepts_labels(project):
    project.write("print('played')")
    project.run("--label", "build=1.4", "--label", "level=🚀 a=b", "game.py")
    assert project.report()["labels"] == {"build": "1.4", "level": "🚀 a=b"}
    result = project.run("--label", "build", "game.py", status=2)
    assert "'build' has no value" in result.stderr and not result.stdout
