"""The code that `framemeter attach` makes the target process execute.

It is executed from source, because framemeter may not be installed in the target's environment.
"""

import _socket
import importlib
import importlib.util
import os
import sys
from importlib.machinery import PathFinder
from types import ModuleType

CONNECT_TIMEOUT_SECONDS = 5

_STANDARD_LIBRARY = os.path.dirname(os.__file__)


def connect_to_client(package_directory: str, port: int, token: str) -> None:
    connection = _socket.socket()
    try:
        connection.settimeout(CONNECT_TIMEOUT_SECONDS)
        connection.connect(("127.0.0.1", port))
        connection.sendall(f"{token}\n".encode())
        try:
            _import_and_serve(package_directory, connection)
        except Exception as error:
            connection.sendall(f"refused cannot load framemeter: {error!a}\n".encode())
            connection.close()
    except OSError:
        connection.close()  # the client has disconnected, and the program must not see the error


def _import_and_serve(package_directory: str, connection: _socket.socket) -> None:
    """Imports framemeter, hiding user modules that shadow standard ones, such as `queue.py`."""
    shadowing_modules = _remove_shadowing_modules()
    previous_modules = set(sys.modules)
    sys.path.insert(0, _STANDARD_LIBRARY)
    try:
        if importlib.util.find_spec("framemeter") is None:
            _load_package(package_directory)
        importlib.import_module("framemeter.launcher.attach_target").serve_client(connection)
    finally:
        sys.path.remove(_STANDARD_LIBRARY)
        for name in set(sys.modules) - previous_modules:
            if _is_shadowed(name):
                del sys.modules[name]
        sys.modules.update(shadowing_modules)


def _remove_shadowing_modules() -> dict[str, ModuleType]:
    names = [
        name for name in list(sys.modules) if _is_shadowing_module(name, sys.modules.get(name))
    ]
    return {name: sys.modules.pop(name) for name in names}


def _is_shadowed(name: str) -> bool:
    spec = PathFinder.find_spec(name.partition(".")[0], sys.path[:1])
    return bool(spec and spec.origin and _shadows_standard_library(name, spec.origin))


def _is_shadowing_module(name: str, module: object) -> bool:
    if name.partition(".")[0] not in sys.stdlib_module_names:
        return False
    file = getattr(module, "__file__", None)
    return isinstance(file, str) and _shadows_standard_library(name, file)


def _shadows_standard_library(name: str, file: str) -> bool:
    return (
        name.partition(".")[0] in sys.stdlib_module_names
        and file.endswith(".py")
        and not file.startswith(_STANDARD_LIBRARY)
    )


def _load_package(package_directory: str) -> None:
    """Loads framemeter without making the other packages in its directory importable."""
    spec = PathFinder.find_spec("framemeter", [os.path.dirname(package_directory)])
    if spec is None or spec.loader is None:
        raise ImportError(f"the program cannot read {package_directory}")
    module = sys.modules["framemeter"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
