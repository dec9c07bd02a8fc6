import copy
import json
import sys
from pathlib import Path

import pytest

import framemeter
from framemeter.instrumentation import source_location

PACKAGE = Path(framemeter.__file__).parent


@pytest.mark.parametrize(
    ("path", "is_user_code", "is_profiler_code"),
    [
        (__file__, True, False),
        ("<stdin>", True, False),
        ("<string>", False, False),
        (json.__file__, False, False),
        (pytest.__file__, False, False),
        (PACKAGE / "api.py", False, True),
        (PACKAGE / "render" / "any_module.py", False, False),
        (PACKAGE / "render" / "gl_filter.py", False, True),
    ],
)
def test_files_are_classified_by_path(tmp_path, path, is_user_code, is_profiler_code):
    source_location.set_root(str(tmp_path))
    assert source_location.is_user_code(str(path)) == is_user_code
    assert source_location.is_profiler_code(str(path)) == is_profiler_code


def test_an_installed_program_is_user_code_while_it_is_the_root(tmp_path):
    directory = tmp_path / "site-packages" / "game"
    results = []
    for root in (tmp_path, directory, tmp_path):
        source_location.set_root(str(root))
        results.append(source_location.is_user_code(str(directory / "main.py")))
    assert results == [False, True, False]


def test_the_walk_skips_library_frames_if_it_may():
    class Probe:
        def __deepcopy__(self, memo):
            frame = sys._getframe(1)
            user_frame = source_location.find_user_frame(frame)
            assert user_frame is test_frame
            assert source_location.find_user_frame(frame, lambda _: False) is None
            return source_location.find_callee_frame(frame, user_frame).f_locals["x"]

    test_frame, argument = sys._getframe(), [Probe()]
    assert copy.deepcopy(argument)[0] is argument
    assert source_location.get_program_frame() is test_frame
    assert source_location.find_callee_frame(test_frame, test_frame) is None
