"""Starts the recorder during interpreter startup, so that Python itself still runs the program.

The launcher adds this directory to PYTHONPATH. This module removes it from `sys.path`, and then
imports any other `sitecustomize` module.
"""

import _thread
import os
import sys

_directory = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != _directory]
sys.path_importer_cache.pop(_directory, None)
_this_module = sys.modules.pop("sitecustomize")
try:
    # If there is no other, `site` expects exactly this ImportError.
    __import__("sitecustomize")
finally:
    _initial_modules = set(sys.modules)
    try:
        # A subinterpreter inherits the initial search path, so it also runs this module.
        # cpython_compat has the same test, but importing it would load framemeter there too.
        if getattr(_thread, "_is_main_interpreter", bool)():
            from framemeter.launcher.child import start_recording

            start_recording(_initial_modules)
    except (ImportError, SyntaxError) as error:
        print(f"framemeter: cannot record {sys.executable}: {error}", file=sys.stderr)
