"""The program's objects are not locked, replaced, run or made unpicklable."""

import copy
import pickle
import subprocess
import sys

import pytest

import framemeter as fm
from framemeter.format.schema.findings import RedundantCallRecord
from framemeter.recorder.tracing.state import is_compiled

compiled_only = pytest.mark.skipif(not is_compiled(), reason="a stated limit when uncompiled")


def test_a_zone_pickles_by_its_public_name_and_copies_as_itself():
    for zone in (fm.zone("Enemy.think"), fm.zone("Enemy.think", category="ai")):
        assert pickle.loads(pickle.dumps(zone)) is copy.copy(zone) is copy.deepcopy(zone) is zone
        assert b"recorder" not in pickle.dumps([zone, zone.accumulate()])
        with pickle.loads(pickle.dumps(zone.accumulate())):
            pass


def test_state_that_holds_engine_functions_pickles_and_copies(project):
    project.write("""
        import copy, pickle, pygame
        state = [pygame.event.get, pygame.event.poll, pygame.event.wait, pygame.Surface.blit]
        print(pickle.loads(pickle.dumps(state)) == copy.deepcopy(state) == state)
    """)
    assert project.assert_same_as_python("game.py").stdout == "True\n"


@compiled_only
def test_event_functions_stay_the_same_objects_and_are_filtered_under_any_name(project):
    project.write("""
        import pickle, pygame
        from pygame.event import get, poll, wait
        import framemeter as fm
        def describe(): return [(repr(f), hash(f), pickle.dumps(f)) for f in (get, poll, wait)]
        def count_hotkeys():
            mod = pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_SHIFT
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_o, mod=mod))
            return len(get(pygame.KEYDOWN))
        pygame.display.set_mode((8, 8))
        before = describe()
        with fm.record(save=False, keys={}):
            assert describe() == before and pygame.event.get is get
            assert sum(count_hotkeys() for _ in range(3000)) == 0
        assert count_hotkeys() == 1
    """)
    project.python("game.py")


@compiled_only
def test_a_debugger_and_a_traceback_show_no_profiler_frame(project):
    project.write("""
        import pygame, sys, traceback
        pygame.display.set_mode((8, 8))
        try: pygame.event.get("wrong")
        except TypeError: traceback.print_exc(file=sys.stdout)
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_a, mod=0))
        breakpoint()
        pygame.event.get()
        pygame.event.poll()
        pygame.display.flip()
        print("end")
    """)
    assert "end" in project.assert_same_as_python("game.py", input="s\ns\ns\ns\nc\n").stdout


@compiled_only
def test_the_recursion_limit_is_reached_at_the_same_depth_and_line(project):
    project.write("""
        import io, sys, time, traceback, pygame
        screen, log = pygame.display.set_mode((8, 8)), io.StringIO()
        def count(): yield 1
        def recurse(depth, call):
            deepest[0] = depth
            call(), time.sleep(0), pygame.event.get(), print(file=log), screen.fill(0)
            recurse(depth + 1, call)
        for call in (int, lambda: sum(count()), pygame.display.flip):
            deepest = [0]
            try: recurse(0, call)
            except RecursionError as error:
                print(deepest, error.__context__, traceback.extract_tb(error.__traceback__)[-1])
        for limit in range(1, 5):
            try: sys.setrecursionlimit(limit)
            except RecursionError: continue
            break
        sys.setrecursionlimit(1000)
        print(limit)
    """)
    assert project.assert_same_as_python("game.py").returncode == 0


def test_inspecting_a_surface_never_locks_it(project):
    project.write("""
        import sys, threading, pygame
        sys.setswitchinterval(1e-6)
        screen = pygame.display.set_mode((320, 240))
        tiles = [pygame.Surface((300, 300), 0, 24) for _ in range(10)]
        running, locked = True, set()
        def poll_locks():
            while running: locked.update([tile.get_locked() for tile in tiles])
        thread = threading.Thread(target=poll_locks)
        thread.start()
        for frame in range(70):
            for tile in tiles: screen.blit(tile, (0, 0))
            pygame.display.flip()
        running = False
        thread.join()
        print(locked)
    """)
    assert project.run().stdout == "{False}\n"
    assert project.load().get_records(RedundantCallRecord)  # so the surfaces were inspected


def test_calls_that_fail_in_the_program_cause_no_message(project):
    project.write("""
        import pygame, pygame.freetype
        pygame.init()
        closed_screen = pygame.display.set_mode((64, 64))
        closed_font, closed_freetype = pygame.font.Font(None, 20), pygame.freetype.Font(None, 20)
        pygame.quit(); pygame.init()
        screen, image = pygame.display.set_mode((64, 64)), pygame.Surface((300, 300), 0, 24)
        class Uninitialized(pygame.Surface):
            def __init__(self): pass
        calls = [
            lambda: closed_font.render("x", True, "red"),
            lambda: closed_freetype.render("x"),
            lambda: screen.blit(closed_screen, (0, 0)),
            lambda: closed_screen.blit(image, (0, 0)),
            lambda: closed_screen.copy(),
            lambda: pygame.transform.scale(closed_screen, (3, 3)),
            lambda: screen.blits([(Uninitialized(), (0, 0))]),
            lambda: pygame.transform.scale(image, (float("inf"), 3)),
            lambda: pygame.image.load("a\\0b"),
            lambda: pygame.time.Clock().tick("x"),
        ]
        results = set()
        for frame in range(70):
            for index, call in enumerate(calls):
                try: results.add((index, type(call()).__name__))
                except Exception as error: results.add((index, type(error).__name__))
            pygame.display.flip()
        print(sorted(results))
    """)
    assert "error" in project.assert_same_as_python("game.py").stdout


def test_an_error_in_inspecting_a_successful_call_is_reported(project):
    project.write("""
        import pygame
        from framemeter.engines.pygame import inspectors
        inspectors.SurfaceCreationInspector.sample_call = None
        pygame.display.set_mode((8, 8))
        for frame in range(10): pygame.Surface((300, 300)); pygame.display.flip()
    """)
    command = [sys.executable, "-m", "framemeter", "run", "game.py"]
    result = subprocess.run(
        command, capture_output=True, check=True, **project.get_process_options()
    )
    assert result.stderr.count("framemeter: internal error") == 1


def test_no_method_of_the_programs_values_runs_more_often(project):
    project.write("""
        import asyncio, collections, io, pathlib, time, pygame
        calls = collections.Counter()
        def make_spy(base):
            def spy_on(name, owner):
                def method(self, *arguments):
                    calls[base.__name__, owner.__name__, name, *arguments[:name[2] == "g"]] += 1
                    return getattr(owner, name)(self, *arguments)
                return method
            names = "getattribute eq ne hash len bool str repr fspath iter le ge rtruediv".split()
            def spy_on_all(owner):
                found = [f"__{name}__" for name in names if hasattr(owner, f"__{name}__")]
                return {name: spy_on(name, owner) for name in found}
            return type("Meta", (type,), spy_on_all(type))("Spy", (base,), spy_on_all(base))
        class Action:
            __call__ = staticmethod(len)
            @property
            def __name__(self): calls["name"] += 1; return "action"
        Number, Text, Path, File, Items, Image, Thing, Error = map(make_spy, (
            float, str, pathlib.Path, io.FileIO, list, pygame.Surface, object, Exception
        ))
        class Awaitable:
            def __await__(self): yield Thing()
        async def wait(): await Awaitable()
        def fail(): raise Error
        screen, clock = pygame.display.set_mode((8, 8)), pygame.time.Clock()
        image, thing, items = Image((300, 300), 0, 24), Thing(), Items()
        pygame.image.save(image, "a.png")
        for frame in range(60):
            Action()("")
            pygame.image.load(Text("a.png")), pygame.image.load(Path("a.png"))
            with File("a.png") as file: pygame.image.load(file)
            screen.blit(image, (0, 0)), screen.blits(items), screen.blits(reversed(items))
            pygame.transform.rotate(image, Number(90))
            print(thing, file=io.StringIO())
            coroutine = wait(); coroutine.send(None); coroutine.close()
            try: fail()
            except Exception: pass
            sum(range(frame * 5000))  # growing work starts a search of the variables
            time.sleep(Number(0))
            pygame.display.flip()
            clock.tick(Number(1000))
        print(*sorted(calls.items(), key=str), sep="\\n")
    """)
    assert project.assert_same_as_python("game.py").returncode == 0


def test_the_programs_later_patch_is_not_undone(project, display):
    project.write("""
        import framemeter as fm
        fm.start("out.fmeter")
        import moderngl
        patch = moderngl.mgl.create_context = lambda: None
        fm.stop()
        print(moderngl.mgl.create_context is patch)
    """)
    assert project.python("game.py", env=display).stdout == "True\n"


@pytest.mark.parametrize("library", ["from pyglet import gl", "from OpenGL import GL as gl"])
def test_gl_functions_keep_their_class_without_the_filter(project, display, library):
    project.write(f"""
        import ctypes, gc, sys, pyglet
        window = pyglet.window.Window(32, 32, vsync=False)
        {library}
        gl.glBlendFunc(1, 1)
        functions = [each for each in gc.get_objects() if isinstance(each, ctypes._CFuncPtr)]
        classes = list(map(type, functions))
        for frame in range(50):
            for _ in range(1000): gl.glBlendFunc(1, 1)
            window.flip()
            assert list(map(type, functions)) == classes
        assert "framemeter.render.gl_filter" not in sys.modules
    """)
    project.run(env=display)
    assert "redundant-state" in {finding["id"] for finding in project.report()["findings"]}
