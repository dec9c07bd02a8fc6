"""The parent process's side of a launch: runs the program, forwards signals, mirrors its exit."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import PathFinder
from typing import NoReturn

from framemeter.graphics import renderdoc
from framemeter.launch_config import LaunchConfig

_FORWARDED_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


@dataclass(frozen=True)
class Program:
    """A program to run. `target` is a script path, or a module name if `is_module` is true."""

    target: str
    is_module: bool
    arguments: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.target if self.is_module else os.path.basename(os.path.abspath(self.target))

    def find_root(self) -> str:
        """Returns the directory of the program's user code, without running any of it."""
        if not self.is_module:
            path = os.path.abspath(self.target)
            is_file = path.endswith((".py", ".pyw")) or os.path.isfile(path)
            return os.path.dirname(path) if is_file else path
        root, search_path = os.getcwd(), [os.getcwd(), *sys.path]
        for part in self.target.split("."):
            spec = PathFinder.find_spec(part, search_path)
            if spec is None:
                break
            if spec.origin and os.path.dirname(spec.origin) != os.path.dirname(os.__file__):
                root = os.path.dirname(spec.origin)
            search_path = list(spec.submodule_search_locations or ())
        return root


def run_program(program: Program, config: LaunchConfig) -> int:
    """Runs `program` and returns its exit status, which is negative if a signal ended it."""
    environment = dict(os.environ)
    if sys.flags.ignore_environment:
        # The recorder is loaded through PYTHONPATH, so emulate -E by removing the variables.
        for name in [name for name in environment if name.startswith("PYTHON")]:
            config.original_environment[name] = environment.pop(name)
    preload_variables = renderdoc.get_preload_environment() if config.settings.renderdoc else {}
    for name, value in preload_variables.items():
        config.original_environment.setdefault(name, environment.get(name))
        environment[name] = value
    environment |= config.build_environment(environment)
    target = ["-m", program.target] if program.is_module else [program.target]
    command = [sys.executable, *_get_interpreter_flags(), *target, *program.arguments]
    child = subprocess.Popen(command, env=environment, close_fds=False)
    with _forward_signals(child):
        return child.wait()


def _get_interpreter_flags() -> list[str]:
    """Returns this process's flags without -m, -c and -E, and with -I replaced by -sP."""
    flags = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv)]
    replacements = str.maketrans({"m": "", "c": "", "E": "", "I": "sP"})
    flags = [
        flag.translate(replacements) if re.fullmatch("-[a-zA-V]+", flag) else flag for flag in flags
    ]
    return [flag for flag in flags if flag != "-"]


@contextmanager
def _forward_signals(child: subprocess.Popen[bytes]) -> Iterator[None]:
    """Ensures that `child` receives each signal exactly once.

    Ctrl+C is sent to the whole process group, but `kill` only to the launcher. An idle sentinel
    process in the group distinguishes them: only a group signal terminates it.
    """

    def start_sentinel() -> subprocess.Popen[bytes]:
        command = ["/bin/sh", "-c", "ulimit -c 0; read line"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)

    def forward_signal(signal_number: int, frame: object) -> None:
        if not sentinels:
            return  # Windows sends Ctrl+C to every process on the console
        try:
            sentinels[0].wait(0.05)
        except subprocess.TimeoutExpired:
            child.send_signal(signal_number)
        else:
            sentinels.append(start_sentinel())
            sentinels.pop(0).communicate()

    sentinels = [] if sys.platform == "win32" else [start_sentinel()]
    signal_numbers = [
        getattr(signal, name)
        for name in (_FORWARDED_SIGNALS if sentinels else ("SIGINT", "SIGBREAK"))
    ]
    previous_handlers = {
        signal_number: signal.signal(signal_number, forward_signal)
        for signal_number in signal_numbers
    }
    try:
        yield
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, signal.SIG_DFL if handler is None else handler)
        for sentinel in sentinels:
            sentinel.communicate()


def exit_with_status(status: int) -> NoReturn:
    """Exits with `status`, or by the signal `-status` if it is negative."""
    if status < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # do not overwrite the program's core dump
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)
