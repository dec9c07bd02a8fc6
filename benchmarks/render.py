"""What the draw list, the atlas and the streaming buffer gain, and where they gain nothing.

    python benchmarks/render.py [sprites | batches | packing | raw_gl | examples]...

The last two need a display. Mesa's driver is chosen with GALLIUM_DRIVER.
"""

import json
import math
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measuring
import pygame
from PIL import Image

from framemeter.render import Atlas, DrawList, StreamBuffer

EXAMPLES = Path(__file__).parent.parent / "examples"
SCREEN = pygame.Rect(0, 0, 1280, 720)


def time_call_ms(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - start) * 1000


class Scene:
    """The same sprites in a pygame group and in a draw list. `shown` of them are in view."""

    def __init__(self, count, shown, side=16, sort="submitted"):
        self.rng = random.Random(1)
        self.size = [round((length + side) / math.sqrt(shown)) - side for length in SCREEN.size]
        self.images = [pygame.Surface((side, side), pygame.SRCALPHA) for _ in range(16)]
        for image in self.images:
            pygame.draw.ellipse(image, tuple(self.rng.randbytes(3)), image.get_rect())
        self.group, self.world = pygame.sprite.Group(), DrawList(sort)
        for _ in range(count):
            sprite = self.spawn_sprite()
            sprite.item = self.world.add(sprite.image, sprite.rect)
        self.camera = SCREEN.copy()

    def spawn_sprite(self):
        sprite = pygame.sprite.Sprite(self.group)
        sprite.image = self.rng.choice(self.images)
        position = [self.rng.randrange(length) for length in self.size]
        sprite.rect = sprite.image.get_rect(topleft=position).move(
            -self.size[0] // 2, -self.size[1] // 2
        )
        sprite.rect.move_ip(SCREEN.center)
        return sprite


def compare_with_group(label, scene, moving=0, replaced=0, target=None, frames=15):
    """Group.draw has no camera. Its sprites are shifted for it, outside the time taken."""
    screens = [pygame.Surface(SCREEN.size) for _ in range(2)]
    camera, group_ms, list_ms = scene.camera, [], []

    def draw_with_list(movers, removed, added):
        left, top = camera.topleft
        for sprite in movers:
            rect = sprite.rect
            sprite.item.move_to(rect.x + left, rect.y + top)
        for sprite in removed:
            sprite.item.remove()
        for sprite in added:
            sprite.item = scene.world.add(sprite.image, sprite.rect.move(camera.topleft))
        scene.world.draw(screens[1], camera)

    for _ in range(frames):
        camera.move_ip(3, 1)
        sprites = scene.group.sprites()
        for sprite in sprites:
            sprite.rect.move_ip(-3, -1)
        for sprite in sprites[:moving]:
            sprite.rect.move_ip(2, 2)
        removed = scene.rng.sample(sprites, replaced)
        scene.group.remove(removed)
        added = [scene.spawn_sprite() for _ in removed]
        for screen in screens:
            screen.fill("midnightblue")
        group_ms.append(time_call_ms(scene.group.draw, screens[0]))
        list_ms.append(time_call_ms(draw_with_list, sprites[:moving], removed, added))
        if screens[0].get_buffer().raw != screens[1].get_buffer().raw:
            sys.exit(f"{label}: the pictures differ")
    plain, measured = statistics.median(group_ms), statistics.median(list_ms)
    measuring.print_row(
        f"{label} ({plain:.3g} ms, {measured:.3g} ms)", plain / measured, target, "times", True
    )


def benchmark_sprites():
    measuring.print_heading("The draw list's speed over Group.draw's, with identical pixels")
    compare_with_group("50,000, 2% in view", Scene(50_000, 0.02), target=10, frames=40)
    compare_with_group("the same, of 32 px", Scene(50_000, 0.02, side=32))
    compare_with_group("the same, 1,000 moving", Scene(50_000, 0.02), moving=1000)
    compare_with_group("the same, 500 replaced a frame", Scene(50_000, 0.02), replaced=500)
    compare_with_group("the same, all moving", Scene(50_000, 0.02), moving=50_000)
    compare_with_group("500,000, 0.2% in view", Scene(500_000, 0.002), frames=7)
    compare_with_group("5,000, all in view", Scene(5000, 1))
    compare_with_group("5,000, all in view and moving", Scene(5000, 1), moving=5000)
    compare_with_group("20, all in view and moving", Scene(20, 1), moving=20, frames=40)


def benchmark_batches():
    measuring.print_heading("batches() on 16 textures, with the camera moving")
    for count, shown in ((50_000, 0.02), (50_000, 0.2)):
        for sort in ("submitted", "texture"):
            world = Scene(count, shown, sort=sort).world
            taken_ms = [time_call_ms(world.batches, SCREEN.move(x, 0)) for x in range(15)]
            found = world.batches(SCREEN)
            items = sum(len(batch.items) for batch in found)
            label = f"{sort}: {items:,} of {count:,} in {len(found):,} batches"
            measuring.print_row(label, statistics.median(taken_ms), unit="ms")


def benchmark_packing():
    measuring.print_heading("Atlas.pack, on PNG files of 8 to 64 px a side")
    rng = random.Random(1)
    for count in (100, 1000, 10_000):
        with tempfile.TemporaryDirectory() as directory:
            for number in range(count):
                size = rng.randint(8, 64), rng.randint(8, 64)
                Image.new("RGBA", size, "red").save(Path(directory, f"{number}.png"))
            start = time.perf_counter()
            atlas = Atlas.pack(directory)
            taken_s = time.perf_counter() - start
        used = sum(region.rect[2] * region.rect[3] for region in atlas.regions.values())
        full = used / sum(math.prod(page.size) for page in atlas.pages)
        measuring.print_row(f"{count:,} images, {full:.0%} full", taken_s, unit="s")


def benchmark_raw_gl():
    from OpenGL import GL

    pygame.display.set_mode((640, 400), pygame.OPENGL)
    measuring.print_heading(
        f"400 writes and draws with PyOpenGL, on {GL.glGetString(GL.GL_RENDERER).decode()}"
    )
    trail = struct.pack("16f", *(n / 200 for n in range(16)))
    GL.glEnableClientState(GL.GL_VERTEX_ARRAY)

    def overwrite_buffer(data):
        GL.glBufferSubData(GL.GL_ARRAY_BUFFER, 0, len(data), data)
        return 0

    def draw_frame(write):
        for _ in range(400):
            GL.glDrawArrays(GL.GL_LINE_STRIP, write(trail), 8)
        GL.glFinish()

    for variant, trails_held in (("rewrite", 1), ("ring", 1200), ("discard", 1)):
        mode = "discard" if variant == "discard" else "ring"
        size = trails_held * len(trail)
        stream = StreamBuffer.from_gl(GL, GL.glGenBuffers(1), size, stride=8, mode=mode)
        GL.glVertexPointer(2, GL.GL_FLOAT, 0, None)
        write = overwrite_buffer if variant == "rewrite" else stream.write
        measuring.print_row(
            variant,
            statistics.median(time_call_ms(draw_frame, write) for _ in range(30)),
            unit="ms",
        )


def record_example(example, variant, frames):
    """The example's checksum, and its median frame and draw calls as framemeter reports them."""

    def run_framemeter(*arguments):
        command = [sys.executable, "-m", "framemeter", *map(str, arguments)]
        # Otherwise llvmpipe spends half its time in page faults.
        env = os.environ | {"MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
        if example == "draw_list.py":
            env |= measuring.HEADLESS  # the copy to a window would outweigh the drawing
        return subprocess.run(command, capture_output=True, check=True, env=env).stdout

    with tempfile.TemporaryDirectory() as directory:
        capture = Path(directory, "out.fmeter")
        checksum = run_framemeter("run", "-o", capture, EXAMPLES / example, variant, frames)
        report = json.loads(run_framemeter("report", capture, "--json"))
    return checksum, report["frames"]["frame_ms"]["p50"], report["counters"]["draw_calls"]["max"]


def benchmark_examples():
    for example, frames, variants in (
        ("draw_list.py", 50, ["before", "after"]),
        ("atlas.py", 100, ["before", "after"]),
        ("stream_buffer.py", 100, ["before", "rewrite", "after", "discard"]),
    ):
        measuring.print_heading(f"examples/{example}, as framemeter reports it")
        results = {variant: record_example(example, variant, frames) for variant in variants}
        for variant, (_, frame_ms, draws) in results.items():
            measuring.print_row(f"{variant}: median frame", frame_ms, unit="ms")
            target = 1 if (example, variant) == ("atlas.py", "after") else None
            measuring.print_row(f"{variant}: draw calls", draws, target)
        pictures = {checksum for checksum, _, _ in results.values()}
        measuring.print_row("different pictures", len(pictures), 1)


if __name__ == "__main__":
    parts = {
        part.__name__.removeprefix("benchmark_"): part
        for part in (
            benchmark_sprites,
            benchmark_batches,
            benchmark_packing,
            benchmark_raw_gl,
            benchmark_examples,
        )
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
