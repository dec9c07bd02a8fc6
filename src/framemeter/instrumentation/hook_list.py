"""An ordered list of callbacks, whose errors never reach the profiled program."""

from framemeter.instrumentation import errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Generic, ParamSpec

    P = ParamSpec("P")
else:
    # Makes `Generic[P]` equal to `object`. Importing `typing` would slow the first `fm.zone`.
    Generic, P = {None: object}, None

# Priorities. A lower number runs earlier.
FIRST = -100
LAST = 100


class Hook:
    """The handle of a callback in a `HookList`."""

    def __init__(self, hooks: list[Hook], callback: Callable[..., object], priority: int) -> None:
        self._hooks = hooks
        self.callback = callback
        self.priority = priority
        self.is_registered = True

    def remove(self) -> None:
        """Removes the callback from its list. Further calls do nothing."""
        self.is_registered = False
        try:
            self._hooks.remove(self)
        except ValueError:
            pass


class HookList(Generic[P]):
    """Callbacks with the parameters `P`, ordered by priority and then by time of addition.

    The list may change during a call. A removed callback is skipped at once, and an added one
    first runs in the next call.
    """

    def __init__(self) -> None:
        # Never rebound, so that compiled code can keep it as a typed list and test it for items.
        self.hooks: list[Hook] = []

    def add(self, callback: Callable[P, object], priority: int = 0) -> Hook:
        hook = Hook(self.hooks, callback, priority)
        self.hooks.insert(sum([other.priority <= priority for other in self.hooks]), hook)
        return hook

    def call(self, *arguments: P.args, **keywords: P.kwargs) -> None:
        """Calls every callback. An error in one is reported, and the others still run."""
        for hook in self.hooks.copy():
            if hook.is_registered:
                try:
                    hook.callback(*arguments, **keywords)
                except Exception as error:
                    errors.handle_error(error)

    def clear(self) -> None:
        for hook in self.hooks.copy():
            hook.remove()

    def __iter__(self) -> Iterator[Callable[P, object]]:
        """Iterates over the callbacks, for a caller that needs their results or their errors."""
        return iter([hook.callback for hook in self.hooks])

    def __len__(self) -> int:
        return len(self.hooks)
