"""`@fm.zone` on functions that have no bytecode."""

import pytest
from support import require_program

COMPILED_MODULE = """
    import framemeter as fm

    @fm.zone
    def think(x, y=1): return x + y

    class Enemy:
        @fm.zone("walk")
        def walk(self): return (yield 1)

    @fm.zone
    async def fetch(): return 3

    @fm.zone
    async def stream():
        try: yield (yield 4)
        except KeyError: yield 6
"""


@pytest.mark.timeout(400)
def test_zones_in_a_module_that_nuitka_compiled(project):
    require_program("gcc")
    project.write(COMPILED_MODULE, "source/compiled.py")
    project.python("-m", "nuitka", "--mode=module", "--quiet", "source/compiled.py")
    project.write("""
        import asyncio, inspect, pickle, compiled
        async def main():
            stream = compiled.stream()
            values = [await anext(stream), await stream.asend(5), await stream.athrow(KeyError)]
            return await compiled.fetch(), *values
        print(hasattr(compiled, "__compiled__"), compiled.think(1), *compiled.Enemy().walk())
        print(*asyncio.run(main()), inspect.iscoroutinefunction(compiled.fetch))
        print(inspect.signature(compiled.think), pickle.loads(pickle.dumps(compiled.think))(1, 2))
    """)
    assert project.assert_same_as_python("game.py").stdout == "True 2 1\n3 4 5 6 True\n(x, y=1) 3\n"
    calls = {zone["name"]: zone["calls"] for zone in project.report()["zones"]}
    assert [calls[name] for name in ("think", "walk", "fetch", "stream")] == [2, 1, 1, 1]
