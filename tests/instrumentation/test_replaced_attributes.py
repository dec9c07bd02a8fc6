"""Every attribute that a default recording replaces is listed, behaves alike, and is restored."""

import json

import pytest
from support import skip_if_unsupported

from framemeter.recorder.tracing.state import is_compiled

GAME = """
    import importlib, json, os, pickle, signal, sys
    import framemeter as fm

    def take_snapshot():
        attributes = {}
        for name, module in list(sys.modules.items()):
            if name in names:
                for key, value in list(vars(module).items()):
                    attributes[f"{name}.{key}"] = value
                    if issubclass(type(value), type) and value.__module__ == name:
                        attributes |= {f"{name}.{key}.{k}": v for k, v in vars(value).items()}
        return attributes

    def can_pickle(value):
        try: return pickle.loads(pickle.dumps(value)) is value
        except Exception: return False

    def list_changes():
        current = take_snapshot()
        functions = [name for name, value in before.items() if callable(value)]
        return {name: current[name] for name in functions if current[name] is not before[name]}

    def get_settings():
        handlers = [signal.getsignal(number) for number in signal.valid_signals()]
        return dict(os.environ), handlers, [*sys.meta_path], [*sys.path], sys.getswitchinterval()

    for name in sys.argv[1:]: importlib.import_module(name)
    names = {name for name in sys.modules if not name.startswith(("framemeter", "__main__"))}
    before, settings = take_snapshot(), get_settings()
    picklable = {name for name, value in before.items() if callable(value) and can_pickle(value)}
    with fm.record("out.fmeter", auto=True, keys={}):
        changes = list_changes()
        assert all(can_pickle(value) for name, value in changes.items() if name in picklable)
        assert get_settings() == settings
    assert not list_changes() and get_settings() == settings
    print(json.dumps(sorted({name.rpartition(".")[2] for name in changes})))
"""
WGPU_METHODS = """__init__ _multi_draw_indexed_indirect _multi_draw_indexed_indirect_count
    _multi_draw_indirect _multi_draw_indirect_count end execute_bundles finish""".split()
# docs/limits.md lists these.
REPLACED = {
    "asyncio logging selectors": [],
    "pygame pygame.freetype": [] if is_compiled() else ["get", "poll", "wait"],
    "pyglet.window pyglet.app": ["decorate_function", "dispatch_event"],
    "OpenGL.GL": ["errorChecking", "load", "resolve"],
    "moderngl": ["create_context"],
    "glfw": [],
    "pyray": [],
    "pyxel": [],
    "panda3d.core direct.showbase.ShowBase": [],
    "wgpu.backends.wgpu_native": WGPU_METHODS,
}


@pytest.mark.parametrize("modules", REPLACED)
def test_replaced_attributes(project, display, modules):
    skip_if_unsupported(modules)
    project.write(GAME)
    result = project.python("game.py", *modules.split(), env=display)
    assert json.loads(result.stdout.splitlines()[-1]) == REPLACED[modules]
    assert "framemeter:" not in result.stderr
