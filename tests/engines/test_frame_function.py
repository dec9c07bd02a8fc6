import pytest

SERVER = """
    import selectors, socket, sys, threading, time

    class Entity:
        def tick(self):
            pass

    class Server:
        ticks = 0

        def tick(self, should_recurse=True):
            if should_recurse:
                return self.tick(should_recurse=False)
            Entity().tick()
            self.ticks += 1
            if self.ticks == 10:
                threading.Event().wait(0.2)  # the stall

    def main():
        server, selector, socket_pair = Server(), selectors.DefaultSelector(), socket.socketpair()
        selector.register(socket_pair[0], selectors.EVENT_READ)
        waits = {"sleep": time.sleep, "event": threading.Event().wait, "select": selector.select}
        deadline = time.monotonic()
        while server.ticks < 30:
            server.tick()
            deadline += 0.01
            # After the stall it catches up, with no wait between ticks.
            if (delay := deadline - time.monotonic()) > 0 or server.ticks < 5:
                waits[sys.argv[1]](max(delay, 0.01))

    if __name__ == "__main__":
        main()
"""


@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("tick", "server.py sleep"),
        ("Server.tick", "server.py event"),
        ("server:Server.tick", "server.py select"),
        ("__main__:tick", "-m server sleep"),
        ("net.server:Server.tick", "-m net.server sleep"),
        ("net.server:tick", "game.py sleep"),
    ],
)
def test_each_call_starts_a_frame(project, name, program):
    project.write(SERVER, "server.py")
    project.write(SERVER, "net/server.py")
    project.write("from net.server import main\nmain()")
    project.run("--frame-function", name, *program.split())
    report = project.report()

    assert report["frames"]["count"] == 29
    assert report["warnings"] == []
    assert 9 <= report["frames"]["wait_ms"]["max"] < 200 <= report["frames"]["work_ms"]["max"]
    [hitch] = [hitch for hitch in report["hitches"] if hitch["frame"] == 9]
    assert hitch["causes"][0]["line"] == project.find_line("# the stall", "server.py")


def test_coroutine_is_one_frame_despite_awaits(project):
    project.write("""
        import asyncio

        async def tick():
            await asyncio.sleep(0)
            await asyncio.sleep(0.002)

        async def main():
            while True:
                await tick()
                print("ticked")

        asyncio.run(main())
    """)
    result = project.run("--frame-function", "tick", "--frames", 12, "--level", "stats", "game.py")
    frames = project.report()["frames"]

    assert frames["count"] == result.stdout.count("ticked") == 12
    assert frames["wait_ms"]["max"] > 1


def test_library_function_matches_only_with_its_module_name(project):
    project.write("import json\nfor _ in range(5):\n    json.dumps(1)")
    project.run("--frame-function", "json:dumps", "game.py")
    assert project.report()["frames"]["count"] == 4
    project.run("--frame-function", "dumps", "game.py")
    assert project.report()["frames"]["count"] == 0


@pytest.mark.parametrize("name", ["tock", "ick", "other:Server.tick"])
def test_unmatched_name_is_reported(project, name):
    project.write(SERVER)
    result = project.run("--frame-function", name, "game.py", "sleep")

    assert f"--frame-function {name} matched no Python function" in " ".join(result.stderr.split())
    assert project.report()["frames"]["count"] == 0


def test_overrides_presents_and_is_overridden_by_manual_frames(project):
    project.write("""
        import sys, pygame, framemeter

        def tick():
            pygame.display.flip()
            pygame.display.flip()
            if sys.argv[1:]:
                framemeter.frame()

        pygame.display.set_mode((8, 8))
        for _ in range(10):
            tick()
    """)
    project.run("--frame-function", "tick", "game.py")
    assert project.report()["frames"]["count"] == 9

    result = project.run("--frame-function", "tick", "game.py", "marks")
    assert result.stderr.count("--frame-function is unused") == 1
    assert (
        project.report()["frames"]["count"] == 10
    )  # the first call preceded the first framemeter.frame()
