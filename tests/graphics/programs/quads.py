"""A moderngl context with no window, and something to draw in it."""

import moderngl

VERTEX = """#version 330
uniform float side = 0.01;
void main() { gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * side - 1, 0, 1); }"""
FRAGMENT = """#version 330
uniform int steps = 0;
out vec4 colour;
void main() {
    colour = gl_FragCoord;
    for (int i = 0; i < steps; i++) colour = sin(colour + gl_FragCoord);
}"""


class Quads:
    def __init__(self):
        self.context = moderngl.create_context(standalone=True, backend="egl")
        self.target = self.context.simple_framebuffer((256, 256))
        self.target.use()
        self.context.enable(moderngl.BLEND)
        self.small, self.heavy = self.create_quad(), self.create_quad()
        self.heavy.program["side"], self.heavy.program["steps"] = 2, 40

    def create_quad(self, **options):
        program = self.context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
        array = self.context.vertex_array(program, [], mode=moderngl.TRIANGLE_STRIP, **options)
        array.vertices = 4
        return array
