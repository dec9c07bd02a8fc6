"""Compiles the recorder's hot modules. Where that fails, the same files run as plain Python."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

PACKAGE = Path("src/framemeter")
DECLARATIONS = sorted(PACKAGE.rglob("*.pxd"))
HEADERS = [str(path) for path in PACKAGE.rglob("*.h")]
# Set by wheel builds and CI, where a silent fallback would hide a build error.
IS_COMPILATION_REQUIRED = os.environ.get("FRAMEMETER_REQUIRE_COMPILED") == "1"


class AtomicBuildExt(build_ext):
    """Builds all compiled modules or none. They share C types, so a subset would not import."""

    def run(self) -> None:
        try:
            super().run()
        except (BaseError, CCompilerError, OSError) as error:
            if IS_COMPILATION_REQUIRED:
                raise
            for output in self.get_outputs():
                Path(output).unlink(missing_ok=True)
            self.extensions = []
            self.warn(f"the recorder will run uncompiled: {error}")


extensions = [
    Extension(
        ".".join(declarations.relative_to("src").with_suffix("").parts),
        [declarations.with_suffix(".py").as_posix()],
        include_dirs=[str(PACKAGE / "instrumentation")],
        depends=HEADERS,
        extra_compile_args=[] if os.name == "nt" else ["-O3", "-g0"],
    )
    for declarations in DECLARATIONS
    if declarations.stem != "native"
]

# Cython's dependency scan misses `from package cimport module`, and a stale module would have
# the wrong struct layouts.
declarations_mtime = max(path.stat().st_mtime for path in DECLARATIONS)
generated_sources = Path("build", PACKAGE).rglob("*.c")

setup(
    cmdclass={"build_ext": AtomicBuildExt},
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        force=any(path.stat().st_mtime < declarations_mtime for path in generated_sources),
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "annotation_typing": False,
            "always_allow_keywords": False,
            "binding": False,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "infer_types": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    ),
)
