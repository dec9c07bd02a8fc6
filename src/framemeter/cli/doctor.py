"""`framemeter doctor`."""

import platform
import sys
from importlib import metadata

import click

from framemeter.engines.registry import DISTRIBUTIONS
from framemeter.instrumentation.cpython_compat import self_test
from framemeter.recorder.tracing.clock import TickClock
from framemeter.recorder.tracing.state import get_clock_name, is_compiled, state

_UNCOMPILED = "uncompiled (slower; reinstall where there is a C compiler to compile it)"


@click.command("doctor")
def command() -> None:
    """Show the recorder, clock and engines in use, and any unsupported features."""
    TickClock()
    build = "" if sys._is_gil_enabled() else ", free-threaded"
    versions = {
        distribution.name.lower(): distribution.version
        for distribution in metadata.distributions()
        if distribution.name
    }
    engines = [f"{name} {versions[name]}" for name in DISTRIBUTIONS if name in versions]
    disabled_features = "; ".join(self_test.list_disabled_features())
    rows = {
        "framemeter": versions.get("framemeter", "unknown"),
        "Python": f"{platform.python_version()}{build}, {sys.platform} {platform.machine()}",
        "Self-test": f"disabled: {disabled_features}" if disabled_features else "passed",
        "Recorder": "compiled" if is_compiled() else _UNCOMPILED,
        "Clock": f"{get_clock_name()}, {state.ticks_per_ns * 1000:,.0f} MHz",
        "Engines": ", ".join(engines) or "none found; any loop can call framemeter.frame()",
    }
    for name, value in rows.items():
        click.echo(f"{name:<12}{value}")
    if {"pygame", "pygame-ce"} <= versions.keys():
        click.echo("pygame and pygame-ce share a directory: uninstall both, then install one.")
