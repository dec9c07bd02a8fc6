"""Allocates framemeter's two `sys.monitoring` tool ids. It never takes another tool's."""

import sys

from framemeter.instrumentation import errors


class ToolId:
    def __init__(self, name: str, candidate_ids: tuple[int, ...], consequence: str) -> None:
        self._name = name
        self._candidate_ids = candidate_ids
        self._consequence = consequence
        self._id: int | None = None

    def acquire(self) -> int | None:
        """Returns the id, which stays the same until `release`. With none free, warns once."""
        if self._id is None:
            free_ids = [id for id in self._candidate_ids if sys.monitoring.get_tool(id) is None]
            if not free_ids:
                errors.warn_once(
                    f"other tools hold the sys.monitoring ids {self._candidate_ids}, so "
                    f"{self._consequence}"
                )
                return None
            sys.monitoring.use_tool_id(free_ids[0], self._name)
            self._id = free_ids[0]
        return self._id

    def release(self) -> None:
        """Frees the id, with its callbacks and events. Python then instruments all code again."""
        tool_id, self._id = self._id, None
        if tool_id is not None:
            sys.monitoring.free_tool_id(tool_id)


# Python reserves the other ids for debuggers, coverage tools, cProfile and an optimizer.
TRACING = ToolId("framemeter", (4, 3), "only `with` zones, counters and fm.frame() are recorded")
# CPython has no optimizer that uses its id, and other tools look for 3 and 4.
DETECTORS = ToolId(
    "framemeter findings", (sys.monitoring.OPTIMIZER_ID, 3), "most findings are unavailable"
)
