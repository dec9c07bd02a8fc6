"""500 sprites on 100 alternating textures. It needs framemeter[atlas], moderngl and pygame-ce.

framemeter run -o before.fmeter examples/atlas.py before
framemeter run -o after.fmeter examples/atlas.py after
framemeter compare before.fmeter after.fmeter
"""

import random
import sys
import tempfile
import zlib
from pathlib import Path

import moderngl
import numpy as np
import pygame
from PIL import Image, ImageDraw

from framemeter.render import Atlas, DrawList

SIZE = (640, 400)
VERTEX_SHADER = """#version 330
uniform vec2 view_size;
in vec4 rect, uv_edges;
out vec2 uv;
void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    uv = mix(uv_edges.xy, uv_edges.zw, corner);
    gl_Position = vec4(((rect.xy + corner * rect.zw) / view_size * 2 - 1) * vec2(1, -1), 0, 1);
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D image;
in vec2 uv;
out vec4 color;
void main() { color = texture(image, uv); }"""


def generate_images(directory):
    rng = random.Random(1)
    for index in range(100):
        side = rng.randrange(12, 25)
        image = Image.new("RGBA", (side, side))
        color = tuple(rng.randrange(90, 256) for _ in range(4))
        shape = (side / 2, side / 2, side / 2), rng.randrange(3, 8), rng.randrange(360)
        ImageDraw.Draw(image).regular_polygon(*shape, fill=color, outline="white")
        image.save(directory / f"{index:02}.png")


def upload_texture(context, size, rgba):
    texture = context.texture(size, 4, rgba)
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    return texture


def load_separate_textures(context, directory):
    """Creates one texture per image."""
    for path in sorted(directory.iterdir()):
        with Image.open(path) as image:
            yield upload_texture(context, image.size, image.tobytes()), image.size, (0, 0, 1, 1)


def load_atlas(context, directory):
    atlas = Atlas.pack(directory)
    pages = [upload_texture(context, page.size, page.rgba) for page in atlas.pages]
    for region in atlas.regions.values():
        yield pages[region.page], region.rect[2:], region.uv


def open_window():
    pygame.display.init()
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
    pygame.display.set_mode(SIZE, pygame.OPENGL | pygame.DOUBLEBUF)
    return moderngl.create_context()


def main(variant="after", frame_count=600):
    context = open_window()
    context.enable(moderngl.BLEND)
    with tempfile.TemporaryDirectory() as directory:
        generate_images(Path(directory))
        images = list(
            {"before": load_separate_textures, "after": load_atlas}[variant](
                context, Path(directory)
            )
        )

    rng = random.Random(2)
    scene = DrawList()
    for index in range(500):
        texture, size, uv = images[index % len(images)]
        scene.add(texture, (rng.randrange(SIZE[0]), rng.randrange(SIZE[1]), *size), data=uv)

    program = context.program(VERTEX_SHADER, FRAGMENT_SHADER)
    program["view_size"] = SIZE
    rects, uvs = (context.buffer(reserve=500 * 16, dynamic=True) for _ in range(2))
    quads = context.vertex_array(program, [(rects, "4f/i", "rect"), (uvs, "4f/i", "uv_edges")])

    def draw_scene():
        context.clear(0.1, 0.1, 0.2)
        for batch in scene.batches((0, 0, *SIZE)):
            batch.texture.use()
            rects.write(batch.rects)
            uvs.write(np.array([item.data for item in batch.items], "f4"))
            quads.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(batch.items))

    for _ in range(int(frame_count)):
        if pygame.event.get(pygame.QUIT):
            break
        draw_scene()
        pygame.display.flip()
    draw_scene()
    print("Checksum of the last frame:", zlib.crc32(context.screen.read()))


if __name__ == "__main__":
    main(*sys.argv[1:])
