"""A pygame game with one hitch injected at frame HITCH_FRAME, in any of several scenarios.

A scenario has setup code, code for every frame, and code for the hitch frame. `# here` marks the
line that the report must name.
"""

import textwrap
from dataclasses import dataclass

HITCH_FRAME = 12
FRAME_COUNT = 24

GAME = """
import time
import pygame

pygame.init()
screen = pygame.display.set_mode((160, 120))
clock = pygame.time.Clock()

{setup}

def update(frame):
{per_frame_code}
    if frame == {hitch_frame}:
{hitch_code}

def main():
    pygame.display.flip()
    for frame in range({frames}):
        pygame.event.pump()
        update(frame)
        screen.fill("navy")
        clock.tick(60)
        pygame.display.flip()

main()
"""


@dataclass
class HitchScenario:
    cause_name: str
    code: str
    setup: str = ""
    per_frame_code: str = "pass"
    detail: str | None = None
    has_line: bool = True

    def build_source(self):
        return GAME.format(
            setup=textwrap.dedent(self.setup),
            per_frame_code=textwrap.indent(textwrap.dedent(self.per_frame_code), "    "),
            hitch_frame=HITCH_FRAME,
            hitch_code=textwrap.indent(textwrap.dedent(self.code), "        "),
            frames=FRAME_COUNT,
        )


HOT_LOOP = "for _ in range(300): {}"

SCENARIOS = {
    "image load": HitchScenario(
        "pygame.image.load",
        'pygame.image.load("boss.png")  # here',
        'pygame.image.save(pygame.Surface((5000, 5000)), "boss.png")',
        detail="boss.png",
    ),
    "sound load": HitchScenario(
        "pygame.mixer.Sound",
        'pygame.mixer.Sound(Path("boom.wav"))  # here',
        """
        import wave
        from pathlib import Path
        with wave.open("boom.wav", "wb") as sound:
            sound.setparams((1, 2, 32000, 0, "NONE", ""))
            sound.writeframes(bytes(12_000_000))
        """,
        detail="boom.wav",
    ),
    "explicit collection": HitchScenario(
        "garbage collection",
        "gc.collect()  # here",
        "import gc\ngc.disable()\nheap = [[n] for n in range(2_000_000)]",
        detail="generation 2",
    ),
    "automatic collection": HitchScenario(
        "garbage collection",
        "gc.enable(); kept = [[] for _ in range(3000)]",
        "import gc\ngc.disable()\nheap = [[n] for n in range(2_000_000)]",
        has_line=False,
    ),
    "import": HitchScenario(
        "import",
        "import levels  # here",
        'open("levels.py", "w").write("TILES = sum(n * n for n in range(2_000_000))")',
        detail="levels",
    ),
    "sleep": HitchScenario("time.sleep", "time.sleep(0.15)  # here"),
    "pygame delay": HitchScenario("pygame.time.wait", "pygame.time.wait(150)  # here"),
    "slow function": HitchScenario(
        "find_path",
        "find_path()",
        """
        def find_path():
            total = 0
            for step in range(3_000_000): total += step * step  # here
        """,
    ),
    "inline loop": HitchScenario(
        "update",
        """
        total = 0
        total += 1
        for step in range(3_000_000): total += step * step  # here
        total += 2
        """,
    ),
    "muted function": HitchScenario(
        "think",
        "think(3_000_000)",
        """
        def think(depth):
            total = 0
            for step in range(depth): total += step * step  # here
        """,
        HOT_LOOP.format("think(1)"),
    ),
    "muted native call": HitchScenario(
        "sorted",
        "order(values)",
        """
        import random
        values = [random.random() for _ in range(800_000)]
        def order(items):
            return sorted(items)  # here
        """,
        HOT_LOOP.format("order(())"),
    ),
    "muted call without the GIL": HitchScenario(
        "zlib.decompress",
        "unpack(world)",
        """
        import os, zlib
        world = zlib.compress(os.urandom(20_000).hex().encode() * 600, 1)
        empty_data = zlib.compress(b'')
        def unpack(data):
            return zlib.decompress(data)  # here
        """,
        HOT_LOOP.format("unpack(empty_data)"),
    ),
    "recursion": HitchScenario(
        "search",
        "search(31)",
        "def search(n): return n if n < 2 else search(n - 1) + search(n - 2)  # here",
    ),
    "generator": HitchScenario(
        "cutscene",
        "pass",
        f"""
        def cutscene():
            for _ in range({HITCH_FRAME}): yield
            for step in range(4_000_000): step * step  # here
            while True: yield
        script = cutscene()
        """,
        "next(script)",
    ),
    "library call": HitchScenario(
        "copy.deepcopy",
        "copy.deepcopy(world)  # here",
        "import copy, gc\ngc.disable()\nworld = [{'at': [n, n]} for n in range(60_000)]",
    ),
    "saving": HitchScenario(
        "json.dump",
        "json.dump(world, io.StringIO())  # here",
        "import io, json\nworld = [{'at': [n, n]} for n in range(100_000)]",
    ),
    "native call": HitchScenario(
        "pygame.transform.rotozoom",
        "pygame.transform.rotozoom(backdrop, 30, 2)  # here",
        "backdrop = pygame.Surface((1800, 1800))",
    ),
    "regular expression": HitchScenario(
        "Pattern.match",
        'pattern.match("a" * 22)  # here',
        'import re\npattern = re.compile("(a+)+b")',
    ),
    "subprocess": HitchScenario(
        "subprocess.run",
        'subprocess.run([sys.executable, "-c", "import time; time.sleep(0.1)"])  # here',
        "import subprocess, sys",
    ),
    "socket": HitchScenario(
        "socket.recv",
        """
        threading.Timer(0.15, server.send, [b"x"]).start()
        client.recv(1)  # here
        """,
        "import socket, threading\nclient, server = socket.socketpair()",
    ),
    "waiting for a busy thread": HitchScenario(
        "Future.result",
        "pool.submit(run_job).result()  # here",
        """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor()
        def run_job():
            for step in range(4_000_000): step * step
        """,
    ),
    "the GIL": HitchScenario(
        "waiting for the GIL",
        "start_event.set()",
        """
        import random, threading
        start_event, values = threading.Event(), [random.random() for _ in range(1_000_000)]
        def run_job():
            start_event.wait()
            sorted(values)  # here
        threading.Thread(target=run_job, name="pathfinder", daemon=True).start()
        """,
        detail="pathfinder",
    ),
    "a stopped process": HitchScenario(
        "the process was not running",
        "os.kill(stopper.pid, signal.SIGUSR1)",
        """
        import os, signal, subprocess
        script = f"trap 'kill -STOP {os.getpid()}; sleep 0.2; kill -CONT {os.getpid()}; exit' USR1"
        script += "; echo; for n in $(seq 3000); do sleep 0.002; done"
        stopper = subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE)
        stopper.stdout.readline()
        """,
        has_line=False,
    ),
}
