import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.overlay import keys


def test_one_frame_is_on_ctrl_alt_shift_n():
    assert keys.parse_bindings({})[keys.CTRL | keys.ALT | keys.SHIFT, "n"] == "frame"


@given(
    st.lists(st.sampled_from(["Ctrl", "ALT", " shift "]), unique=True),
    st.sampled_from(keys.FUNCTION_KEYS),
)
def test_order_case_and_spaces_do_not_matter(modifiers, key):
    mask = sum(getattr(keys, name.strip().upper()) for name in modifiers)
    bindings = keys.parse_bindings({"overlay": "+".join([*modifiers, key.upper()])})
    assert [chord for chord, action in bindings.items() if action == "overlay"] == [(mask, key)]


@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("jump=f3", "unknown hotkey action 'jump'"),
        ("overlay", "'' is not a hotkey for overlay"),
        ("overlay=hyper+x", "'hyper+x' is not a hotkey"),
        ("overlay=ctrl", "'ctrl' is not a hotkey"),
        ("overlay=shift+alt+ctrl+n", "overlay and frame are both bound to"),
    ],
)
def test_invalid_binding_is_rejected_before_the_program_starts(project, binding, message):
    project.write("print('started')")
    result = project.run("--key", binding, "game.py", status=2)
    assert message in result.stderr and result.stdout == ""
