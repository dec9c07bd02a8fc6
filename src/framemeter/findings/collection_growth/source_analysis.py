"""Finds how source code uses a collection, which is identified only by its variable's `name`."""

import ast
import math
from collections.abc import Iterator

from framemeter.instrumentation.source_location import SourceLocation

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_CONSTANT_TIME_METHODS = ("append", "appendleft", "add", "extend", "get", "setdefault")
_REMOVING_METHODS = ("remove", "pop", "popleft", "popitem", "discard", "clear", "empty")
# An item's methods that remove it from its collections.
_SELF_REMOVING_METHODS = ("kill", "remove_from_sprite_lists", "destroy")


def has_length_limit(tree: ast.Module, name: str, length: int) -> bool:
    """Return whether `len(name)` is compared with a value that may be `length` or more."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
            limits = [operand for operand in operands if not _is_length_call(operand, name)]
            if limits != operands and any(_evaluate_limit(tree, each) >= length for each in limits):
                return True
    return False


def has_removal(tree: ast.Module, name: str) -> bool:
    """Return whether any statement could remove items from the collection."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr=method)):
                if method in _SELF_REMOVING_METHODS:
                    return True
                if method in _REMOVING_METHODS and _has_name(owner, name):
                    return True
            case ast.Call(func=ast.Name(id="destroy")):
                return True
            case ast.Subscript(value=owner, ctx=ast.Del() | ast.Store()) if _has_name(owner, name):
                if isinstance(node.ctx, ast.Del) or isinstance(node.slice, ast.Slice):
                    return True
            case ast.Assign(targets=[target], value=value) if _has_name(target, name):
                is_rebuilt = isinstance(value, (ast.ListComp, ast.Subscript, ast.Call))
                if is_rebuilt and any(_has_name(part, name) for part in ast.walk(value)):
                    return True
    return False


def find_iteration(
    tree: ast.Module, file: str, function: str, name: str, max_line: int | None
) -> SourceLocation | None:
    """Return where `function`, or a function in `tree` that it calls, reads the whole collection.

    Of several lines in `function`, select the last one up to `max_line`, or else the first.
    """
    definitions = dict(_list_definitions(tree, ""))
    scope = tree if function == "<module>" else definitions.get(function)
    if scope is None:
        return None
    if lines := sorted(_list_iteration_lines(scope, name, is_in_loop=scope is not tree)):
        earlier_lines = [line for line in lines if line <= (max_line or 0)]
        return SourceLocation(file, max(earlier_lines, default=lines[0]), function)
    # A callee that was muted while the collection was small has its time in its caller's.
    callees = [node.func for node in _walk_scope(scope) if isinstance(node, ast.Call)]
    for qualified_name, definition in definitions.items():
        if any(_has_name(callee, qualified_name.rpartition(".")[2]) for callee in callees):
            if lines := sorted(_list_iteration_lines(definition, name, is_in_loop=True)):
                return SourceLocation(file, lines[0], qualified_name)
    return None


def _has_name(node: ast.AST, name: str) -> bool:
    return getattr(node, "id", None) == name or getattr(node, "attr", None) == name


def _is_length_call(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="len"), args=[argument]):
            return _has_name(argument, name)
    return False


def _evaluate_limit(tree: ast.Module, node: ast.AST) -> float:
    """Return the value of an integer literal or module constant, and infinity for anything else."""
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if _has_name(node, name):
                node = value
    match node:
        case ast.Constant(value=int(number)):
            return number
    return math.inf


def _list_definitions(scope: ast.AST, prefix: str) -> Iterator[tuple[str, ast.AST]]:
    for node in _walk_scope(scope):
        if isinstance(node, ast.ClassDef):
            yield from _list_definitions(node, f"{prefix}{node.name}.")
        elif isinstance(node, _DEFINITIONS):
            yield prefix + node.name, node
            yield from _list_definitions(node, f"{prefix}{node.name}.<locals>.")


def _walk_scope(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of `scope`, without entering nested definitions."""
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, _DEFINITIONS):
            yield from _walk_scope(node)


def _list_iteration_lines(parent: ast.AST, name: str, is_in_loop: bool) -> Iterator[int]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _DEFINITIONS):
            continue
        if isinstance(node, (ast.Name, ast.Attribute)) and _has_name(node, name):
            if is_in_loop and isinstance(node.ctx, ast.Load):
                if not _is_constant_time(parent, name):
                    yield node.lineno
        elif isinstance(node, ast.Call) and _has_name(node.func, "range") and is_in_loop:
            yield from (
                argument.lineno for argument in node.args if _is_length_call(argument, name)
            )
        else:
            yield from _list_iteration_lines(node, name, is_in_loop or isinstance(parent, _LOOPS))


def _is_constant_time(expression: ast.AST, name: str) -> bool:
    match expression:
        case ast.Attribute(attr=method):
            return method in _CONSTANT_TIME_METHODS
        case ast.Subscript(slice=ast.Slice(lower=lower, upper=upper)):
            return lower is not None or upper is not None
        case ast.Subscript() | ast.If() | ast.BoolOp() | ast.UnaryOp():
            return True
    return _is_length_call(expression, name)
