"""Hooks wgpu's native backend."""

import sys

from framemeter.graphics.connection import SessionGetter
from framemeter.instrumentation.import_hooks import when_imported


def install_hooks(get_session: SessionGetter) -> None:
    when_imported(
        "wgpu.backends.wgpu_native._api", lambda name: get_session().hook_webgpu(sys.modules[name])
    )
