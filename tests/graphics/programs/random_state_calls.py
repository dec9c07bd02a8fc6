"""Makes random calls on two real contexts, and compares the model with the driver."""

import ctypes
import json
import random
import sys
from collections import Counter

import moderngl

from framemeter.graphics.opengl import gl_driver
from framemeter.graphics.opengl.function_table import STATE_FUNCTIONS
from framemeter.graphics.opengl.state_tracker import ContextState, StateModel

VERTEX = """#version 330
uniform float a[3];
uniform int b;
void main() { gl_Position = vec4(a[0], a[1], a[2], b); }"""
TEXTURE_2D, CUBE, ARRAY, ELEMENTS, UNIFORMS = 0x0DE1, 0x8513, 0x8892, 0x8893, 0x8A11
BLEND, DEPTH, FLOAT, UNIT = 0x0BE2, 0x0B71, 0x1406, 0x84C0
# Program, vertex array, buffers, framebuffers, blending, depth, viewport and unit.
QUERIES = [0x8B8D, 0x85B5, 0x8894, 0x8895, 0x8A28, 0x8CA6, 0x8CAA, 0x80C8, 0x80C9, 0x80CA, 0x80CB]
QUERIES += [BLEND, DEPTH, 0x0BA2, 0x84E0]
KINDS = {"texture": "Textures", "buffer": "Buffers", "vertex array": "VertexArrays"}
KINDS |= {"framebuffer": "Framebuffers"}

generator = random.Random(int(sys.argv[1]))
choose = generator.choice
model = StateModel()
output = (ctypes.c_int * 4)()
OUTPUT_ADDRESS = ctypes.addressof(output)
floats = [(ctypes.c_float * 3)(*values) for values in ((0, 0, 0), (1, 0, 1), (1, 1, 1))]


class DriverContext:
    def __init__(self):
        self.moderngl_context = moderngl.create_context(standalone=True, backend="egl")
        self.driver = gl_driver.GLDriver(gl_driver.get_current_context()[0])
        self.state = ContextState()
        self.programs = [self.moderngl_context.program(vertex_shader=VERTEX) for _ in range(2)]
        self.names = {kind: [self.create_object(kind), self.create_object(kind)] for kind in KINDS}

    def call_driver(self, name, signature, *arguments):
        return self.driver.load_function(name, signature)(*arguments)

    def create_object(self, kind):
        self.call_driver(f"glGen{KINDS[kind]}", "vip", 1, OUTPUT_ADDRESS)
        return output[0]

    def replace_object(self, kind):
        output[0] = name = self.names[kind].pop(generator.randrange(2))
        self.call_driver(f"glDelete{KINDS[kind]}", "vip", 1, OUTPUT_ADDRESS)
        model.delete_object(kind, name)
        self.names[kind].append(self.create_object(kind))

    def query_state(self, name, signature, *arguments):
        output[:] = [0] * 4
        self.call_driver(name, signature, *arguments, OUTPUT_ADDRESS)
        return tuple(output)

    def read_all_state(self):
        values = [self.query_state("glGetIntegerv", "vup", query) for query in QUERIES]
        values += [self.query_state("glGetIntegerv", "vup", query) for query in (0x8069, 0x8514)]
        for index in (0, 1):
            values += [
                self.query_state("glGetIntegeri_v", "vuup", q, index)
                for q in (0x8A28, BLEND, 0x80C9)
            ]
            for query in (0x8622, 0x8623, 0x889F):
                values.append(self.query_state("glGetVertexAttribiv", "vuup", index, query))
        for program in self.programs:
            values += [self.query_state("glGetUniformfv", "vuip", program.glo, n) for n in range(4)]
        return values

    def choose_call(self):
        def choose_name(kind):
            return choose([0, *self.names[kind]])

        program, bit = choose(self.programs), choose((0, 1))
        first, data = program["a"].location, ctypes.addressof(choose(floats))
        return choose(
            [
                (choose(("glEnable", "glDisable")), choose((BLEND, DEPTH))),
                (choose(("glEnablei", "glDisablei")), BLEND, bit),
                ("glActiveTexture", UNIT + bit),
                ("glBindTexture", TEXTURE_2D, choose_name("texture")),
                ("glBindTexture", CUBE, 0),
                ("glBindTextureUnit", bit, 0),
                ("glUseProgram", program.glo),
                ("glUniform1f", first + generator.randrange(3), float(bit)),
                ("glUniform1fv", first + bit, choose((1, 2)), data),
                ("glProgramUniform1fv", program.glo, first, 3, data),
                ("glProgramUniform1i", program.glo, program["b"].location, bit),
                ("glBindBuffer", choose((ARRAY, ELEMENTS, UNIFORMS)), choose_name("buffer")),
                ("glBindBufferBase", UNIFORMS, bit, choose_name("buffer")),
                ("glBindVertexArray", choose(self.names["vertex array"])),
                (choose(("glEnableVertexAttribArray", "glDisableVertexAttribArray")), bit),
                ("glVertexAttribPointer", bit, choose((2, 3)), FLOAT, 0, 0, 0),
                ("glBindFramebuffer", choose((0x8D40, 0x8CA8, 0x8CA9)), choose_name("framebuffer")),
                ("glBlendFunc", bit, 1),
                ("glBlendFuncSeparate", bit, 1, choose((0, 1)), 1),
                ("glBlendFunci", choose((0, 1)), bit, 1),
                ("glViewport", 0, 0, 1 + bit, 1),
            ]
        )


contexts = [DriverContext(), DriverContext()]
context = None
redundant, wrong = Counter(), []
for step in range(4000):
    if step % 200 == 0:
        context = choose(contexts)
        context.moderngl_context.mglo._context.__enter__()
        model.context = context.state
    if generator.random() < 0.03:
        context.replace_object(choose(list(KINDS)))
    name, *arguments = context.choose_call()
    signature, method_name, key = STATE_FUNCTIONS[name]
    before = context.read_all_state()
    context.call_driver("glGetError", "u")  # some queries fail while no vertex array is bound
    context.call_driver(name, signature, *arguments)
    if context.call_driver("glGetError", "u") & 0xFFFF:
        continue  # the model does not observe errors, so failed calls are not applied to it
    if not getattr(model, method_name)(key, tuple(arguments)):
        redundant[name] += 1
        if context.read_all_state() != before:
            wrong.append((step, name, arguments))
print(json.dumps({"redundant": redundant, "wrong": wrong}))
