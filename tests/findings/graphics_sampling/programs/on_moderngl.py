import os
from array import array

import moderngl
from scene_runner import IS_FIXED, SIZE, get_colour, list_positions, run_scenes

import framemeter as fm
from framemeter.graphics.opengl import gl_driver

TEXTURE_BUFFER, RGBA32F = 0x8C2A, 0x8814

context = moderngl.create_context(standalone=True, backend="egl")
target = context.simple_framebuffer(SIZE)
target.use()
# A real GPU needs more to do than a software renderer.
SHADER_STEPS = int(os.environ.get("SHADER_STEPS", 1))


def create_program(position="uniform vec2 position", side=0.02, steps=0):
    return context.program(
        vertex_shader=f"""#version 330
        {position};
        out vec2 uv;
        void main() {{
            uv = vec2(0x1A >> gl_VertexID % 6 & 1, 0x34 >> gl_VertexID % 6 & 1);
            gl_Position = vec4(position / vec2(320, 180) - 1 + uv * {side}, 0, 1);
        }}""",
        fragment_shader=f"""#version 330
        uniform sampler2D image;
        in vec2 uv;
        out vec4 colour;
        void main() {{
            colour = texture(image, uv);
            for (int i = 0; i < {steps}; i++) colour = sin(colour + uv.xyxy);
        }}""",
    )


def create_texture(index):
    return context.texture((8, 8), 4, bytes(get_colour(index)) * 64)


def create_single_draw(count):
    image = create_texture(0)
    vertices = array("f", [each for position in list_positions(count) for each in position * 6])
    quads = context.vertex_array(
        create_program("in vec2 position"), context.buffer(vertices), "position"
    )
    return lambda: (image.use(), quads.render())


def unbatched_draws():
    shader, image, squares = create_program(), create_texture(0), list_positions(500)
    quad, uniform = context.vertex_array(shader, []), shader["position"]

    def draw():
        image.use()
        for position in squares:
            uniform.value = position
            quad.render(vertices=6)  # unbatched_draws

    return create_single_draw(500) if IS_FIXED else draw


def texture_switches():
    shader, images, squares = (
        create_program(),
        [create_texture(index) for index in range(100)],
        list_positions(500),
    )
    quad, uniform = context.vertex_array(shader, []), shader["position"]

    def draw():
        for index, position in enumerate(squares):
            images[index % 100].use()
            uniform.value = position
            quad.render(vertices=6)  # texture_switches

    return create_single_draw(500) if IS_FIXED else draw


def large_meshes():
    """No mistake: each draw is a large mesh."""
    quads = context.vertex_array(create_program(side=0.0), [])

    def draw():
        for _ in range(20):
            quads.render(vertices=600)

    return draw


def create_backdrop():
    return context.vertex_array(create_program(side=2.0, steps=SHADER_STEPS), []), create_texture(0)


def gpu_readback():
    quad, image = create_backdrop()

    def draw():
        image.use()
        quad.render(vertices=6)
        for _ in range(0 if IS_FIXED else 2):
            target.read(components=4, dtype="f4")  # gpu_readback

    return draw


def late_readback():
    """No mistake: it takes the pixels of the frame before."""
    buffers = [context.buffer(reserve=SIZE[0] * SIZE[1] * 4) for _ in range(2)]

    def draw():
        buffers.reverse()
        target.read_into(buffers[0], components=4)
        buffers[1].read()

    return draw


def buffer_stall():
    """Of all buffers, llvmpipe waits only for one that is read as a texture."""
    shader = context.program(
        vertex_shader="""#version 420
        void main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0.25, 0.5) - 0.25; }""",
        fragment_shader=f"""#version 420
        layout(binding = 1) uniform samplerBuffer lights;
        out vec4 colour;
        void main() {{
            colour = gl_FragCoord;
            for (int i = 0; i < {SHADER_STEPS}; i++) colour = sin(colour + texelFetch(lights, 0));
        }}""",
    )
    triangle, lights = context.vertex_array(shader, []), context.buffer(reserve=64, dynamic=True)
    # moderngl has no texture buffers of its own.
    function, name = (
        gl_driver.GLDriver(gl_driver.get_current_context().system).load_function,
        array("I", [0]),
    )
    function("glCreateTextures", "vuip")(TEXTURE_BUFFER, 1, name.buffer_info()[0])
    function("glTextureBuffer", "vuuu")(name[0], RGBA32F, lights.glo)
    function("glBindTextureUnit", "vuu")(1, name[0])

    def draw():
        for _ in range(2):
            if IS_FIXED:
                lights.orphan()
            lights.write(bytes(64))  # buffer_stall
            triangle.render(vertices=3)

    return draw


def gl_leak():
    pixels = bytes(32 * 32 * 4)

    def draw():
        for _ in range(0 if IS_FIXED else 20):
            context.texture((32, 32), 4, pixels)  # gl_leak

    return draw


def bounded_objects():
    """No mistake: one list fills and stops, and the other releases its oldest texture."""
    level, trail = [], []

    def draw():
        if len(level) < 200:
            level.append(create_texture(0))
        trail.append(create_texture(1))
        if len(trail) > 100:
            trail.pop(0).release()

    return draw


def present_frame():
    context.finish()
    fm.frame()


run_scenes(globals(), target.clear, present_frame)
