"""Wraps a callable that has no bytecode in a Python function, which `sys.monitoring` can time."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

# These are source text, so that they stay bytecode in a build that compiles this module. The file
# name is outside the package, because the profiler's own code is never recorded.
_WRAPPERS = compile(
    """
def function(*arguments, **keywords):
    return wrapped(*arguments, **keywords)

def generator(*arguments, **keywords):
    return (yield from wrapped(*arguments, **keywords))

async def coroutine(*arguments, **keywords):
    return await wrapped(*arguments, **keywords)

async def async_generator(*arguments, **keywords):
    inner = wrapped(*arguments, **keywords)
    step = inner.asend(None)
    while True:
        try:
            value = await step
        except StopAsyncIteration:
            return
        try:
            step = inner.asend((yield value))
        except GeneratorExit:
            await inner.aclose()
            raise
        except BaseException as error:
            step = inner.athrow(error)
""",
    "<framemeter.zone>",
    "exec",
)
_PREDICATES_BY_KIND = {
    "generator": inspect.isgeneratorfunction,
    "coroutine": inspect.iscoroutinefunction,
    "async_generator": inspect.isasyncgenfunction,
}


def wrap_in_function(callable_: Callable[..., Any]) -> FunctionType:
    """Returns a wrapper of the same kind: a function, generator, coroutine or async generator."""
    namespace: dict[str, Any] = {"wrapped": callable_}
    exec(_WRAPPERS, namespace)
    kind = next(
        (name for name, matches in _PREDICATES_BY_KIND.items() if matches(callable_)), "function"
    )
    function: FunctionType = namespace[kind]
    functools.update_wrapper(function, callable_)
    if not hasattr(callable_, "__qualname__"):
        function.__qualname__ = type(callable_).__qualname__
    for name in ("cache_clear", "cache_info"):
        if hasattr(callable_, name):
            setattr(function, name, getattr(callable_, name))
    return function
