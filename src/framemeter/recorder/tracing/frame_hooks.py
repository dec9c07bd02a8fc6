"""The points of a frame at which other components run. A new recording starts with no hooks."""

from framemeter.instrumentation.hook_list import HookList
from framemeter.recorder.tracing.state import reset_hooks

# Before each boundary of the main series, while counts still go to the frame that is ending.
before_boundary: HookList[[]] = HookList()
# After each frame of the main series has ended.
after_frame: HookList[[]] = HookList()
# Around each present, with the `callee` and the `first_argument` that a call hook receives.
before_present: HookList[object, object] = HookList()
after_present: HookList[object, object] = HookList()


def _clear_hooks() -> None:
    for hook_list in (before_boundary, after_frame, before_present, after_present):
        hook_list.clear()


reset_hooks.add(_clear_hooks)
