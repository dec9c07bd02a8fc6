import ctypes
import json
import mmap
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.graphics.opengl import state_tracker
from framemeter.graphics.opengl.function_table import STATE_FUNCTIONS

TEXTURE_2D, UNIT, BLEND, FRAMEBUFFER = 0x0DE1, 0x84C0, 0x0BE2, 0x8D40


def apply_call(model, name, *arguments):
    _, method_name, key = STATE_FUNCTIONS[name]
    return getattr(model, method_name)(key, arguments)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_redundant_call_changes_nothing_in_a_real_driver(programs, seed):
    result = json.loads(programs.python("random_state_calls.py", seed).stdout)
    assert result["wrong"] == []
    # The model must also detect redundant calls of every function that it follows.
    assert len(result["redundant"]) == 19
    assert sum(result["redundant"].values()) > 800


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 2), st.integers(0, 3)), max_size=60))
def test_bindings_are_kept_for_each_context_and_unit(calls):
    model, contexts, bound = (
        state_tracker.StateModel(),
        [state_tracker.ContextState(), state_tracker.ContextState()],
        {},
    )
    for context, unit, texture in calls:
        model.context = contexts[context]
        apply_call(model, "glActiveTexture", UNIT + unit)
        is_new = bound.get((context, unit)) != texture
        assert apply_call(model, "glBindTexture", TEXTURE_2D, texture) == is_new
        bound[context, unit] = texture


def test_uniforms_are_kept_for_each_program_until_it_is_linked_or_deleted():
    model = state_tracker.StateModel()

    def is_change(program):
        apply_call(model, "glUseProgram", program)
        return apply_call(model, "glUniform1f", 0, 0.5)

    assert [is_change(program) for program in (1, 2, 1, 2)] == [True, True, False, False]
    apply_call(model, "glLinkProgram", 1)
    model.delete_object("program", 2)
    assert [is_change(program) for program in (1, 2, 1)] == [True, True, False]
    model.context = state_tracker.ContextState()
    assert is_change(1)


def test_a_batch_ends_for_the_highest_reason_that_was_not_undone():
    model = state_tracker.StateModel()
    calls = {
        state_tracker.STATE_CHANGE: lambda value: apply_call(
            model, ("glDisable", "glEnable")[value], BLEND
        ),
        state_tracker.TEXTURE_CHANGE: lambda value: apply_call(
            model, "glBindTexture", TEXTURE_2D, value
        ),
        state_tracker.PROGRAM_CHANGE: lambda value: apply_call(model, "glUseProgram", value),
        state_tracker.TARGET_CHANGE: lambda value: apply_call(
            model, "glBindFramebuffer", FRAMEBUFFER, value
        ),
    }
    for call in calls.values():
        call(0)
    model.end_batch()
    for call in calls.values():
        call(1), call(0)
    assert model.end_batch() == state_tracker.NO_CHANGE
    for reason in calls:
        for value in (1, 0):
            for lower_reason in range(state_tracker.STATE_CHANGE, reason + 1):
                calls[lower_reason](value)
            assert model.end_batch() == reason


@pytest.mark.skipif(os.name != "posix", reason="needs mprotect")
def test_uniform_count_past_readable_memory_is_a_change():
    model = state_tracker.StateModel()
    apply_call(model, "glUseProgram", 1)
    with mmap.mmap(-1, 2 * mmap.PAGESIZE) as pages:
        page_end = ctypes.addressof(ctypes.c_char.from_buffer(pages)) + mmap.PAGESIZE
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(page_end), mmap.PAGESIZE, 0)

        def set_twice(count):
            return [apply_call(model, "glUniform4fv", 0, count, page_end - 32) for _ in range(2)]

        assert set_twice(2) == [True, False]
        assert set_twice(3) == set_twice(10**9) == [True, True]
