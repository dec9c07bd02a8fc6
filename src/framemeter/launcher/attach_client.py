"""The command's side of `framemeter attach`. `attach_protocol` describes the messages."""

import json
import os
import secrets
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from framemeter.launcher import attach_bootstrap
from framemeter.launcher.attach_protocol import AttachRequest

RESPONSE_TIMEOUT_SECONDS = 10
# Windows delivers Ctrl+C only between waits.
_POLL_INTERVAL_SECONDS = 0.2

_SCRIPT = """\
with open({source!a}, "rb") as file:
    code = compile(file.read(), {source!a}, "exec")
exec(code, names := {{}})
names["connect_to_client"]({package!a}, {port}, {token!a})
"""
_PERMISSION_ADVICE = {
    "linux": "Run this command with sudo, or allow it with `sudo sysctl kernel.yama.ptrace_scope=0`"
    "; in a container, add --cap-add=SYS_PTRACE",
    "darwin": "Run this command with sudo",
    "win32": "Run this command as an administrator",
}


class AttachError(Exception):
    """A process cannot be recorded. The message gives the reason and the remedy."""


class Attachment:
    """A connection to a target process. `program` is the name that the target reported."""

    def __init__(self, pid: int, connection: socket.socket) -> None:
        self._pid = pid
        self._connection = connection
        self.program = str(json.loads(self._read_response("ready")))

    def start_recording(self, request: AttachRequest) -> None:
        _chown_to_target_user(request.path, self._pid)
        with suppress(ConnectionError):
            self._connection.sendall(f"{json.dumps(asdict(request))}\n".encode())
        self._read_response("recording")

    def wait_until_detached(self, timeout_seconds: float = float("inf")) -> bool:
        """Returns whether the recording ended within `timeout_seconds`."""
        deadline = time.monotonic() + timeout_seconds
        self._connection.settimeout(_POLL_INTERVAL_SECONDS)
        while time.monotonic() < deadline:
            try:
                if not self._connection.recv(1):
                    return True
            except TimeoutError:
                continue
            except ConnectionError:
                return True
        return False

    def stop_recording(self) -> bool:
        """Ends the recording. Returns whether the target confirmed that in time."""
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)
        return self.wait_until_detached(RESPONSE_TIMEOUT_SECONDS)

    def _read_response(self, expected_status: str) -> str:
        status, _, detail = _read_line(self._connection, RESPONSE_TIMEOUT_SECONDS).partition(" ")
        if status != expected_status:
            raise AttachError(detail or "it stopped responding")
        return detail


@contextmanager
def attach_to_process(pid: int) -> Iterator[Attachment]:
    token = secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as server:
        descriptor, script_path = tempfile.mkstemp(".py", "framemeter-attach-")
        source, port = Path(attach_bootstrap.__file__), server.getsockname()[1]
        with open(descriptor, "w", encoding="utf-8") as file:
            package = str(source.parent.parent)
            file.write(_SCRIPT.format(source=str(source), package=package, port=port, token=token))
        try:
            _chown_to_target_user(script_path, pid)
            _execute_in_target(pid, script_path)
        except BaseException:
            os.unlink(script_path)
            raise
        try:
            connection = _accept_target(server, token)
        except BaseException:
            # The target may still run the script later, and would print an error if it were
            # missing.
            os.truncate(script_path, 0)
            raise
        os.unlink(script_path)
    with connection:
        yield Attachment(pid, connection)


def _execute_in_target(pid: int, script_path: str) -> None:
    version = "{}.{}".format(*sys.version_info)
    try:
        # remote_exec reports a missing or forbidden process as one that does not run Python.
        if sys.platform == "linux":
            os.close(os.open(f"/proc/{pid}/mem", os.O_RDONLY))
        elif sys.platform != "win32":
            os.kill(pid, 0)
        sys.remote_exec(pid, script_path)
    except (OSError, RuntimeError) as error:
        causes = list(_iterate_causes(error))
        if any(isinstance(cause, PermissionError) for cause in causes):
            advice = _PERMISSION_ADVICE.get(sys.platform, _PERMISSION_ADVICE["darwin"])
            raise AttachError(f"permission denied. {advice}.") from None
        if any(isinstance(cause, (ProcessLookupError, FileNotFoundError)) for cause in causes):
            raise AttachError("there is no such process.") from None
        if "not enabled" in str(error):
            raise AttachError(
                "it has remote debugging turned off. Start it without PYTHON_DISABLE_REMOTE_DEBUG "
                "or -X disable-remote-debug, or use framemeter run."
            ) from None
        raise AttachError(
            f"it does not seem to run Python {version}, as this command does. Attach with a "
            "framemeter that is installed under the program's own Python, which must be 3.14 or "
            f"later. ({str(error).rstrip('.')})"
        ) from None


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _accept_target(server: socket.socket, token: str) -> socket.socket:
    deadline = time.monotonic() + RESPONSE_TIMEOUT_SECONDS
    server.settimeout(_POLL_INTERVAL_SECONDS)
    while time.monotonic() < deadline:
        with suppress(TimeoutError):
            connection, _ = server.accept()
            if secrets.compare_digest(_read_line(connection, 1).encode(), token.encode()):
                return connection
            connection.close()
    raise AttachError(
        f"it did not answer within {RESPONSE_TIMEOUT_SECONDS} s. Its main thread must be running "
        "Python code, not stopped or blocked in a long call, and it must share this command's "
        "files and network."
    )


def _read_line(connection: socket.socket, timeout_seconds: float) -> str:
    connection.settimeout(timeout_seconds)
    try:
        with connection.makefile("rb", buffering=0) as file:
            return file.readline(10_000).decode(errors="replace").removesuffix("\n")
    except OSError:
        return ""


def _chown_to_target_user(path: str, pid: int) -> None:
    """When running as root, changes the owner of `path` so that process `pid` can open it."""
    if sys.platform != "win32" and os.geteuid() == 0 and os.path.isfile(path):
        with suppress(FileNotFoundError):  # the process has exited, which the next step reports
            user_id = (
                os.stat(f"/proc/{pid}").st_uid
                if sys.platform == "linux"
                else int(os.environ.get("SUDO_UID", 0))
            )
            os.chown(path, user_id, -1, follow_symlinks=False)
