from functools import partial

import pytest

from framemeter.instrumentation.hook_list import FIRST, LAST, HookList


def test_hooks_run_by_priority_and_then_in_order_of_addition():
    hooks, calls = HookList(), []
    for name, priority in [("last", LAST), ("a", 0), ("first", FIRST), ("b", 0)]:
        hooks.add(lambda value, name=name: calls.append((name, value)), priority)
    hooks.call(7)
    assert calls == [("first", 7), ("a", 7), ("b", 7), ("last", 7)]


def test_a_handle_removes_only_its_own_registration():
    hooks, calls = HookList(), []
    first_hook, second_hook = hooks.add(calls.append), hooks.add(calls.append)
    first_hook.remove()
    first_hook.remove()
    hooks.call("once")
    assert (calls, first_hook.is_registered, second_hook.is_registered) == (["once"], False, True)
    hooks.clear()
    assert not hooks and not second_hook.is_registered


def test_changes_during_a_call_skip_removed_hooks_and_defer_added_hooks():
    hooks, calls = HookList(), []

    def change_hooks():
        changing_hook.remove()
        removed_hook.remove()
        hooks.add(partial(calls.append, "added"), FIRST)

    changing_hook = hooks.add(change_hooks)
    hooks.add(partial(calls.append, "kept"))
    removed_hook = hooks.add(partial(calls.append, "removed"))
    hooks.call()
    hooks.call()
    assert calls == ["kept", "added", "kept"]


def test_an_internal_error_is_reported_once_and_later_hooks_run(project):
    project.write("""
        import sys
        from framemeter.instrumentation.hook_list import HookList
        sys.__stderr__ = sys.stdout
        hooks = HookList()
        hooks.add(int)
        hooks.add(print)
        hooks.call("a"), hooks.call("b")
    """)
    warning, *lines = project.python("game.py").stdout.splitlines()
    assert "internal error" in warning and "ValueError" in warning
    assert lines == ["a", "b"]


def test_an_error_from_user_code_propagates():
    def raise_from_signal_handler():
        raise TimeoutError

    hooks = HookList()
    hooks.add(raise_from_signal_handler)
    with pytest.raises(TimeoutError):
        hooks.call()
