from pathlib import Path

from framemeter.engines import registry


def test_every_engine_directory_is_registered():
    directories = Path(registry.__file__).parent.glob("*/__init__.py")
    assert {path.parent.name for path in directories} == set(registry.TRIGGER_MODULES)


def test_missing_part_is_none():
    assert registry.import_part("pygame", "absent") is None


def test_unknown_engine_versions_warn_once_each(project):
    packages = "pyglet arcade glfw moderngl_window panda3d raylib wgpu rendercanvas pygfx pyxel"
    submodules = ["pyglet.window", "pyglet.app", "panda3d.core"]
    for package in packages.split():
        project.write("version = '99'", f"{package}/__init__.py")
    for submodule in submodules:
        project.write("", f"{submodule.replace('.', '/')}.py")
    project.write(f"import {', '.join([*packages.split(), *submodules])}\nprint('finished')")
    result = project.run()

    assert result.stdout == "finished\n"
    printed = [line for line in result.stderr.splitlines() if line.startswith("framemeter: ")]
    stored = project.report()["warnings"]
    assert len(printed) == len(packages.split())
    for package in packages.split():
        for warnings in (printed, stored):
            assert sum(f" {package} is not understood" in warning for warning in warnings) == 1


def test_nothing_is_imported_for_an_unused_engine_or_plugin(project):
    project.write("import sys\nprint(*sys.modules)")
    modules = set(project.run().stdout.split())

    engine_packages = {f"framemeter.engines.{name}" for name in registry.TRIGGER_MODULES}
    assert not modules & {*registry.TRIGGER_MODULES.values(), *engine_packages}
    assert not modules & {"importlib.metadata", "framemeter.adapter"}
