"""Sets up a checkout in .venv, and runs the demo or the checks. It needs only Python and pip.

python dev.py demo [OPTIONS]    play the demo and show its report
python dev.py test [PYTEST]     lint, and test the compiled and the uncompiled recorder
python dev.py setup             only install what the tests need

FRAMEMETER_VENV names another environment directory, for a second Python version.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("FRAMEMETER_VENV", ".venv")
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SEPARATE_GROUPS = ("arcade", "pyglet3")
TESTED_UNCOMPILED = (
    "tests/recorder",
    "tests/instrumentation",
    "tests/launcher",
    "tests/engines/pygame/test_adapter.py",
    "tests/integration/test_objects.py",
    "tests/integration/test_threads.py",
)


def run_command(*command: object, **environment: str) -> None:
    arguments = [str(word) for word in command]
    # The tests start Python a thousand times, and each start would compile everything again.
    environment["PYTHONDONTWRITEBYTECODE"] = ""
    if status := subprocess.run(arguments, cwd=ROOT, env=os.environ | environment).returncode:
        sys.exit(status)


def install_packages(*arguments: object) -> None:
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    if not shutil.which("uv", path=PYTHON.parent):
        run_command(PYTHON, "-m", "pip", "install", "--quiet", "uv")
    run_command(PYTHON, "-m", "uv", "pip", "install", "--quiet", "--python", PYTHON, *arguments)


def run_demo(arguments: list[str]) -> None:
    print(f"Installing framemeter and pygame-ce in {VENV.name}", file=sys.stderr)
    install_packages("--editable", ".[demo]")
    run_command(PYTHON, "-m", "framemeter", "demo", *arguments)


def install_environment(arguments: list[str]) -> None:
    groups = ("--group=test", "--group=engines", "--group=lint")
    install_packages("--editable", ".", "--reinstall-package=framemeter", *groups)
    for group in SEPARATE_GROUPS:
        install_packages("--target", VENV / "separate" / group, f"--group={group}")
    if npm := shutil.which("npm"):
        run_command(npm, "install", "--silent", "--no-package-lock", "--no-audit", "--no-fund")


def run_tests(arguments: list[str]) -> None:
    install_environment([])
    pytest = (PYTHON, "-m", "pytest", "--quiet", "--numprocesses=2")
    if arguments:
        return run_command(*pytest, *arguments)
    run_command(PYTHON, "-m", "ruff", "check")
    run_command(PYTHON, "-m", "ruff", "format", "--check")
    run_command(PYTHON, "-m", "mypy")
    run_command(shutil.which("lint-imports", path=PYTHON.parent), "--no-cache")
    if (npm := shutil.which("npm")) or os.environ.get("CI"):
        run_command(npm or "npm", "run", "--silent", "check")
    else:
        print("Skipped the JavaScript checks: npm is missing")
    with tempfile.TemporaryDirectory() as plain:
        compiled = shutil.ignore_patterns("*.so", "*.pyd")
        shutil.copytree(ROOT / "src/framemeter", Path(plain, "framemeter"), ignore=compiled)
        run_command(*pytest, *TESTED_UNCOMPILED, PYTHONPATH=plain, FRAMEMETER_TEST_UNCOMPILED="1")
    run_command(*pytest)


if __name__ == "__main__":
    if sys.version_info < (3, 14):  # noqa: UP036
        sys.exit("framemeter needs Python 3.14 or later")
    name, *rest = sys.argv[1:] or [""]
    commands = {"demo": run_demo, "test": run_tests, "setup": install_environment}
    if name not in commands:
        sys.exit(__doc__)
    commands[name](rest)
