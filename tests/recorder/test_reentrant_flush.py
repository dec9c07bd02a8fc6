"""A collection or a signal handler can record any number of events in the middle of a flush."""

import pytest

FINALIZER_COUNT = 50_000
GAME = """
    import collections, gc
    import framemeter as fm
    from framemeter.instrumentation import native
    from framemeter.recorder.tracing.state import state

    class Sprite:
        def __init__(self): self.cycle = self
        def __del__(self): pass

    def collect_in_next_call(name):
        function = getattr(native, name)
        def collect_and_call(*arguments):
            setattr(native, name, function)
            gc.collect()
            return function(*arguments)
        setattr(native, name, collect_and_call)

    class CollectingQueue(collections.deque):
        def append(self, item):
            gc.collect()
            super().append(item)

    gc.disable()
    for _ in range({count}): Sprite()
    fm.start("out.fmeter", all_calls=True)
    fm.frame()
    {patch}
    fm.frame()
    gc.collect()
    fm.frame()
"""
# Compiled code runs Python only as it queues a segment, and does not use the `native` module.
PATCHES = {
    "queueing": "state.queue = CollectingQueue(state.queue)",
    "copying events": "collect_in_next_call('pack_uint32')",
    "copying the stack": "collect_in_next_call('pack_int64')",
}


@pytest.mark.parametrize("step", PATCHES)
def test_finalizers_that_interrupt_a_flush_are_all_recorded(project, step):
    project.write(GAME.format(count=FINALIZER_COUNT, patch=PATCHES[step]))
    assert project.python("game.py").stderr == ""
    report = project.report()
    [calls] = [zone["calls"] for zone in report["zones"] if zone["name"] == "Sprite.__del__"]
    assert (calls, report["warnings"]) == (FINALIZER_COUNT, [])
