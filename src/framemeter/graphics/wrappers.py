"""Wraps the Python functions and methods of graphics libraries."""

from collections.abc import Callable
from typing import Any

from framemeter.instrumentation import errors
from framemeter.instrumentation.patcher import Patcher

type Method = Callable[..., Any]

# The label of the profiler's own wgpu objects, which are not counted.
PROFILER_LABEL = "framemeter"


def call_after(patcher: Patcher, owner: object, name: str, hook: Callable[..., None]) -> None:
    """Call `hook(result, *arguments)` after each call of `owner.name` that succeeds."""

    def create_wrapper(method: Method) -> Method:
        def call_method(*arguments: Any, **keywords: Any) -> Any:
            result = method(*arguments, **keywords)
            try:
                hook(result, *arguments, **keywords)
            except Exception as error:
                errors.handle_error(error)
            return result

        return call_method

    patcher.wrap_function(owner, name, create_wrapper)
