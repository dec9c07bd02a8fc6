import functools
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.instrumentation import cpython_compat
from framemeter.instrumentation.cpython_compat import (
    bytecode,
    c_api,
    method_definitions,
    self_test,
    stacks,
    value_stack,
)
from framemeter.instrumentation.memory import WORD_SIZE

OFFSETS = range(0, 12 * WORD_SIZE, WORD_SIZE)


def create_native_callable(inspect_call):
    """Returns a native callable that returns `inspect_call(caller_frame, the_callable)`."""
    function = functools.partial(lambda *_, **__: inspect_call(sys._getframe(1), function))
    return function


def test_this_python_supports_every_feature():
    assert self_test.list_disabled_features() == []


def test_call_arguments_are_read_with_keyword_values_last():
    read_arguments = create_native_callable(value_stack.read_call_arguments)
    value = object()
    results = [read_arguments(), read_arguments(value, 60), read_arguments(None, rate=1.5)]
    assert results == [[], [value, 60], [None, 1.5]]


def test_unpacked_arguments_and_those_of_another_callee_are_not_read():
    read_arguments = create_native_callable(value_stack.read_call_arguments)
    read_for_len = create_native_callable(
        lambda frame, _: value_stack.read_call_arguments(frame, len)
    )
    results = [read_arguments(*[1, 2]), read_for_len(1)]
    assert results == [None, None]


@pytest.mark.parametrize("field", value_stack.FrameLayout._fields)
def test_the_self_test_rejects_every_wrong_frame_offset(field):
    layout = value_stack.FrameLayout()
    layouts = [layout._replace(**{field: offset}) for offset in OFFSETS]
    assert list(filter(value_stack.check_layout, layouts)) == [layout]


def test_the_self_test_rejects_every_wrong_method_offset():
    accepted = [offset for offset in OFFSETS if method_definitions.check_offset(str.upper, offset)]
    assert accepted == [method_definitions.DEFINITION_OFFSET]
    assert method_definitions.find_definition_pointer(len) is None


def test_keyword_names_are_found_past_255_constants():
    get_names = create_native_callable(
        lambda frame, _: bytecode.get_keyword_names(frame.f_code, frame.f_lasti)
    )
    namespace = {"get_names": get_names}
    constants = "".join(f"text = 'constant {index}'\n" for index in range(300))
    exec(constants + "results = get_names(1), get_names(1, fps=2, title=3)", namespace)
    assert namespace["results"] == ((), ("fps", "title"))


def test_loops_around_a_call_are_found():
    def describe_loops(frame, _):
        code, offset = frame.f_code, frame.f_lasti
        is_in_for_loop = bytecode.find_outermost_for_loop(code, offset, None) is not None
        assert bytecode.find_outermost_for_loop(code, offset, excluded_offset=offset) is None
        return is_in_for_loop, bytecode.is_in_loop(code, offset)

    def generate_results(describe):
        for _ in range(1):
            yield describe()

    describe = create_native_callable(describe_loops)
    results = [describe()]
    while len(results) < 2:
        results.append(describe())
    for _ in range(1):
        results.append(describe())
    results += generate_results(describe)
    assert results == [(False, False), (False, True), (True, True), (False, True)]


@given(st.integers(1, 4), st.integers(0, 3), st.integers(0, 120))
def test_the_widest_loop_inside_the_main_loop_is_found(depth, main_depth, padding):
    lines = ["def run_loops():"]
    for level in range(1, depth + 1):
        indent = " " * level
        lines += [f"{indent}for _ in loop{level}:", *[f"{indent} a.b.c()"] * padding]
        lines += [f"{indent} call{level}()"]
    exec("\n".join(lines), namespace := {})
    code = namespace["run_loops"].__code__
    text_by_offset = {
        offset: lines[line - 1]
        for start, end, line in code.co_lines()
        for offset in range(start, end)
        if line
    }

    def find_offset(text):
        return min(offset for offset, line in text_by_offset.items() if text in line)

    present_offset = find_offset(f"call{main_depth}") if 0 < main_depth <= depth else None
    start = bytecode.find_outermost_for_loop(code, find_offset(f"call{depth}"), present_offset)
    expected_level = main_depth + 1 if present_offset else 1
    if expected_level > depth:
        assert start is None
    else:
        assert f"loop{expected_level}" in text_by_offset[start]


def test_the_stack_of_an_unknown_thread_state_is_empty():
    assert stacks.read_stack(8) == []
    codes = [code for code, *_ in stacks.read_stack(c_api.get_thread_state())]
    assert codes[1] is sys._getframe().f_code


@pytest.mark.skipif(cpython_compat.FREE_THREADED, reason="it has no generations")
def test_the_young_generation_is_found_with_any_thresholds(project):
    project.write("""
        import gc
        from framemeter.instrumentation.cpython_compat import gc_state
        from framemeter.recorder.tracing.gc_guard import CollectionGuard
        for thresholds in ((0, 0, 0), (1, 0, 0), (1, 1, 1), (10, 10, 10), (2**31 - 1, 5, 5)):
            gc.set_threshold(*thresholds)
            guard = CollectionGuard(gc_state.find_young_generation())
            guard.acquire("test")
            assert gc.get_count()[0] < 0 and gc.get_threshold()[:2] == thresholds[:2]
            guard.release("test")
    """)
    assert project.python("game.py").stderr == ""
