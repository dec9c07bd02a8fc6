from pathlib import Path

import numpy as np
import pytest

from framemeter.findings.repeated_calls.values import (
    MAX_ITEMS,
    UnknownValueError,
    compute_value_key,
    get_receiver,
)


def test_equal_values_have_equal_hashable_keys():
    key = compute_value_key([Path("a"), (1, [np.float32(0.5)]), None])
    assert {key} == {compute_value_key((Path("a"), [1, (0.5,)], None))}
    assert key != compute_value_key([Path("a"), (1, [0.25]), None])


@pytest.mark.parametrize("value", [object(), {}, [0] * (MAX_ITEMS + 1), [[[[1]]]]])
def test_other_values_need_a_fallback(value):
    with pytest.raises(UnknownValueError):
        compute_value_key(value)
    assert "other" in repr(compute_value_key(value, lambda _: "other"))


def test_no_method_of_a_subclass_is_called():
    class Position(tuple):
        __len__ = __iter__ = None

    assert compute_value_key(Position((1, 2))) == (1, 2)


def test_the_receiver_of_a_bound_method_is_its_owner():
    owner = []
    assert get_receiver(owner.append, "argument") is owner
    assert get_receiver(len, "argument") == "argument"
