"""The OpenGL functions that are hooked, with signatures as in `instrumentation.trampolines`."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from framemeter.format import graphics_counters
from framemeter.graphics.opengl.object_functions import CREATE_FUNCTIONS, DELETE_FUNCTIONS
from framemeter.graphics.opengl.state_tracker import (
    NO_CHANGE,
    PROGRAM_CHANGE,
    STATE_CHANGE,
    TARGET_CHANGE,
    TEXTURE_CHANGE,
)

INDEXED, PLAIN, INDIRECT = graphics_counters.DRAW_COUNTERS


class DrawFunction(NamedTuple):
    """Each index is that of a count among the arguments, or 0 if the function has no such count.

    With a draw count, the vertex count argument is an array of that many counts.
    """

    signature: str
    counter_name: str
    vertex_count_index: int
    instance_count_index: int
    draw_count_index: int


class StateFunction(NamedTuple):
    """`method_name` is the `StateModel` method that takes `key` and the call's arguments."""

    signature: str
    method_name: str
    key: object


_DRAW_ROWS = {
    "glDrawArrays": ("vuii", PLAIN, 2, 0, 0),
    "glDrawArraysInstanced": ("vuiii", PLAIN, 2, 3, 0),
    "glDrawArraysInstancedBaseInstance": ("vuiiiu", PLAIN, 2, 3, 0),
    "glMultiDrawArrays": ("vuppi", PLAIN, 2, 0, 3),
    "glDrawElements": ("vuiup", INDEXED, 1, 0, 0),
    "glDrawElementsBaseVertex": ("vuiupi", INDEXED, 1, 0, 0),
    "glDrawElementsInstanced": ("vuiupi", INDEXED, 1, 4, 0),
    "glDrawElementsInstancedBaseVertex": ("vuiupii", INDEXED, 1, 4, 0),
    "glDrawElementsInstancedBaseInstance": ("vuiupiu", INDEXED, 1, 4, 0),
    "glDrawElementsInstancedBaseVertexBaseInstance": ("vuiupiiu", INDEXED, 1, 4, 0),
    "glDrawRangeElements": ("vuuuiup", INDEXED, 3, 0, 0),
    "glDrawRangeElementsBaseVertex": ("vuuuiupi", INDEXED, 3, 0, 0),
    "glMultiDrawElements": ("vupupi", INDEXED, 1, 0, 4),
    "glMultiDrawElementsBaseVertex": ("vupupip", INDEXED, 1, 0, 4),
    "glDrawArraysIndirect": ("vup", INDIRECT, 0, 0, 0),
    "glDrawElementsIndirect": ("vuup", INDIRECT, 0, 0, 0),
    "glMultiDrawArraysIndirect": ("vupii", INDIRECT, 0, 0, 0),
    "glMultiDrawElementsIndirect": ("vuupii", INDIRECT, 0, 0, 0),
    "glMultiDrawArraysIndirectCount": ("vuppii", INDIRECT, 0, 0, 0),
    "glMultiDrawElementsIndirectCount": ("vuuppii", INDIRECT, 0, 0, 0),
    "glDrawTransformFeedback": ("vuu", INDIRECT, 0, 0, 0),
    "glDrawTransformFeedbackInstanced": ("vuui", INDIRECT, 0, 0, 0),
    "glDrawTransformFeedbackStream": ("vuuu", INDIRECT, 0, 0, 0),
    "glDrawTransformFeedbackStreamInstanced": ("vuuui", INDIRECT, 0, 0, 0),
    "glDrawMeshTasksNV": ("vuu", PLAIN, 0, 0, 0),
    "glBegin": ("vu", PLAIN, 0, 0, 0),
    "glCallList": ("vu", PLAIN, 0, 0, 0),
    "glCallLists": ("viup", PLAIN, 0, 0, 0),
}
DRAW_FUNCTIONS = {name: DrawFunction(*row) for name, row in _DRAW_ROWS.items()}
DRAW_SIGNATURES = {name: row[0] for name, row in _DRAW_ROWS.items()}

# Other functions that submit GPU work.
WORK_FUNCTIONS = {
    "glClear": "vu",
    "glClearBufferfv": "vuip",
    "glBlitFramebuffer": "viiiiiiiiuu",
    "glGenerateMipmap": "vu",
    "glDispatchCompute": "vuuu",
    "glDispatchComputeIndirect": "vp",
}

type _StateRow = tuple[str, str, object]


def _create_assignments(reason: int, **signatures: str) -> dict[str, _StateRow]:
    return {
        name: (signature, "assign_state", (name, reason)) for name, signature in signatures.items()
    }


def _create_invalidations(group_name: str, reason: int, **signatures: str) -> dict[str, _StateRow]:
    return {
        name: (signature, "invalidate_state", (group_name, reason))
        for name, signature in signatures.items()
    }


def _list_uniform_functions() -> Iterator[tuple[str, _StateRow]]:
    shapes = ("2", "3", "4", "2x3", "3x2", "2x4", "4x2", "3x4", "4x3")
    types = (("f", "f", 4), ("i", "i", 4), ("ui", "u", 4), ("d", "d", 8))
    for (prefix, leading_types), (suffix, letter, size) in product(
        (("glUniform", "vi"), ("glProgramUniform", "vui")), types
    ):
        forms = [(f"{n}{suffix}", letter * n, 0) for n in (1, 2, 3, 4)]
        forms += [(f"{n}{suffix}v", "ip", n * size) for n in (1, 2, 3, 4)]
        if letter in "fd":
            forms += [(f"Matrix{s}{suffix}v", "ibp", int(s[0]) * int(s[-1]) * size) for s in shapes]
        for form, value_types, item_bytes in forms:
            yield (
                prefix + form,
                (
                    leading_types + value_types,
                    "set_uniform",
                    (form, leading_types == "vui", item_bytes),
                ),
            )


_STATE_ROWS: dict[str, _StateRow] = {
    "glEnable": ("vu", "set_capability", True),
    "glDisable": ("vu", "set_capability", False),
    "glEnablei": ("vuu", "set_indexed_capability", None),
    "glDisablei": ("vuu", "set_indexed_capability", None),
    "glActiveTexture": ("vu", "select_unit", None),
    "glBindTexture": ("vuu", "bind_texture", None),
    "glBindSampler": ("vuu", "bind_by_target", ("sampler", TEXTURE_CHANGE)),
    "glUseProgram": ("vu", "use_program", None),
    "glLinkProgram": ("vu", "link_program", None),
    "glProgramBinary": ("vuupi", "link_program", None),
    "glBindFramebuffer": ("vuu", "bind_framebuffer", None),
    "glBindRenderbuffer": ("vuu", "bind_by_target", ("renderbuffer", NO_CHANGE)),
    "glBindBuffer": ("vuu", "bind_buffer", None),
    "glBindBufferBase": ("vuuu", "bind_buffer_at", None),
    "glBindBufferRange": ("vuuupp", "bind_buffer_at", None),
    "glBindVertexArray": ("vu", "bind_vertex_array", None),
    "glEnableVertexAttribArray": ("vu", "set_attribute", ("enabled", True)),
    "glDisableVertexAttribArray": ("vu", "set_attribute", ("enabled", False)),
    "glVertexAttribDivisor": ("vuu", "set_attribute", ("divisor", None)),
    "glVertexAttribPointer": ("vuiubip", "set_attribute", ("pointer", "float")),
    "glVertexAttribIPointer": ("vuiuip", "set_attribute", ("pointer", "int")),
    "glVertexAttribLPointer": ("vuiuip", "set_attribute", ("pointer", "double")),
    "glBlendFunc": ("vuu", "assign_rgb_and_alpha", "glBlendFuncSeparate"),
    "glBlendEquation": ("vu", "assign_rgb_and_alpha", "glBlendEquationSeparate"),
    "glPixelStorei": ("vui", "assign_parameter", "glPixelStorei"),
    "glNewList": ("vuu", "compile_list", True),
    "glEndList": ("v", "compile_list", False),
    **_create_assignments(NO_CHANGE, glClearColor="vffff"),
    **_create_assignments(TARGET_CHANGE, glViewport="viiii"),
    **_create_assignments(
        STATE_CHANGE,
        glBlendFuncSeparate="vuuuu",
        glBlendEquationSeparate="vuu",
        glBlendColor="vffff",
        glScissor="viiii",
        glColorMask="vbbbb",
        glDepthMask="vb",
        glDepthFunc="vu",
        glCullFace="vu",
        glFrontFace="vu",
        glLineWidth="vf",
        glPointSize="vf",
        glPolygonMode="vuu",
        glPolygonOffset="vff",
        glStencilFunc="vuiu",
        glStencilOp="vuuu",
        glStencilMask="vu",
        glPrimitiveRestartIndex="vu",
    ),
    **dict(_list_uniform_functions()),
    # These change modelled state in ways that the model does not follow.
    **_create_invalidations(
        "texture", TEXTURE_CHANGE, glBindTextureUnit="vuu", glBindTextures="vuip"
    ),
    **_create_invalidations("sampler", TEXTURE_CHANGE, glBindSamplers="vuip"),
    **_create_invalidations("program", PROGRAM_CHANGE, glBindProgramPipeline="vu"),
    **_create_invalidations(
        "buffer",
        STATE_CHANGE,
        glBindBuffersBase="vuuip",
        glBindBuffersRange="vuuippp",
        glBindTransformFeedback="vuu",
        glTransformFeedbackBufferBase="vuuu",
        glTransformFeedbackBufferRange="vuuupp",
    ),
    **_create_invalidations(
        "glBlendFuncSeparate", STATE_CHANGE, glBlendFunci="vuuu", glBlendFuncSeparatei="vuuuuu"
    ),
    **_create_invalidations(
        "glBlendEquationSeparate",
        STATE_CHANGE,
        glBlendEquationi="vuu",
        glBlendEquationSeparatei="vuuu",
    ),
    **_create_invalidations(
        "glViewport",
        TARGET_CHANGE,
        glViewportIndexedf="vuffff",
        glViewportIndexedfv="vup",
        glViewportArrayv="vuip",
    ),
    **_create_invalidations(
        "glScissor",
        STATE_CHANGE,
        glScissorIndexed="vuiiii",
        glScissorIndexedv="vup",
        glScissorArrayv="vuip",
    ),
    **_create_invalidations("glColorMask", STATE_CHANGE, glColorMaski="vubbbb"),
    **_create_invalidations("glPolygonOffset", STATE_CHANGE, glPolygonOffsetClamp="vfff"),
    **_create_invalidations("glPixelStorei", NO_CHANGE, glPixelStoref="vuf"),
    **_create_invalidations("glStencilFunc", STATE_CHANGE, glStencilFuncSeparate="vuuiu"),
    **_create_invalidations("glStencilOp", STATE_CHANGE, glStencilOpSeparate="vuuuu"),
    **_create_invalidations("glStencilMask", STATE_CHANGE, glStencilMaskSeparate="vuu"),
    **_create_invalidations(
        "vertex arrays",
        STATE_CHANGE,
        glBindVertexBuffer="vuupi",
        glBindVertexBuffers="vuippp",
        glVertexAttribFormat="vuiubu",
        glVertexAttribIFormat="vuiuu",
        glVertexAttribLFormat="vuiuu",
        glVertexAttribBinding="vuu",
        glVertexBindingDivisor="vuu",
        glEnableVertexArrayAttrib="vuu",
        glDisableVertexArrayAttrib="vuu",
        glVertexArrayElementBuffer="vuu",
        glVertexArrayVertexBuffer="vuuupi",
        glVertexArrayVertexBuffers="vuuippp",
        glVertexArrayAttribFormat="vuuiubu",
        glVertexArrayAttribIFormat="vuuiuu",
        glVertexArrayAttribLFormat="vuuiuu",
        glVertexArrayAttribBinding="vuuu",
        glVertexArrayBindingDivisor="vuuu",
    ),
    **_create_invalidations(
        "everything",
        STATE_CHANGE,
        glPopAttrib="v",
        glPopClientAttrib="v",
        glUseProgramObjectARB="vp",
    ),
}
STATE_FUNCTIONS = {name: StateFunction(*row) for name, row in _STATE_ROWS.items()}

CHANGE_COUNTERS = {
    "glBindTexture": "texture_changes",
    "glBindTextureUnit": "texture_changes",
    "glBindTextures": "texture_changes",
    "glUseProgram": "program_changes",
    "glBindProgramPipeline": "program_changes",
    "glBindFramebuffer": "target_changes",
}

_MAP_WRITE_BIT = 2
_COMPONENTS = {0x1907: 3, 0x80E0: 3, 0x8D98: 3, 0x1908: 4, 0x80E1: 4, 0x8D99: 4}
_COMPONENTS |= {0x8227: 2, 0x8228: 2, 0x190A: 2}
_COMPONENT_BYTES = {0x1400: 1, 0x1401: 1, 0x1402: 2, 0x1403: 2, 0x140B: 2}
_COMPONENT_BYTES |= {0x1404: 4, 0x1405: 4, 0x1406: 4}
_PACKED_BYTES = {0x8032: 1, 0x8362: 1, 0x8DAD: 8}
_PACKED_BYTES |= dict.fromkeys((0x8033, 0x8034, 0x8363, 0x8364, 0x8365, 0x8366), 2)

type SizeGetter = Callable[[tuple[int, ...]], int]


def _create_size_getter(size_index: int, data_index: int) -> SizeGetter:
    return lambda arguments: arguments[size_index] if arguments[data_index] else 0


def _create_image_size_getter(width_index: int, dimension_count: int) -> SizeGetter:
    def get_size(arguments: tuple[int, ...]) -> int:
        pixel_format, pixel_type, data = arguments[-3:]
        size_bytes = _PACKED_BYTES.get(pixel_type, 4)
        if pixel_type in _COMPONENT_BYTES:
            size_bytes = _COMPONENT_BYTES[pixel_type] * _COMPONENTS.get(pixel_format, 1)
        for extent in arguments[width_index : width_index + dimension_count]:
            size_bytes *= extent
        return size_bytes if data else 0

    return get_size


def _get_mapped_size(arguments: tuple[int, ...]) -> int:
    return arguments[2] if arguments[3] & _MAP_WRITE_BIT else 0


BUFFER_UPLOADS: dict[str, tuple[str, SizeGetter]] = {
    f"gl{verb}{infix}Buffer{form}": entry
    for infix in ("", "Named")
    for verb, form, entry in (
        ("", "Data", ("vuppu", _create_size_getter(1, 2))),
        ("", "Storage", ("vuppu", _create_size_getter(1, 2))),
        ("", "SubData", ("vuppp", _create_size_getter(2, 3))),
        ("Map", "Range", ("puppu", _get_mapped_size)),
    )
}
TEXTURE_UPLOADS: dict[str, tuple[str, SizeGetter]] = {
    name: entry
    for n in (1, 2, 3)
    for name, entry in (
        (f"glTexImage{n}D", ("vuii" + "i" * n + "iuup", _create_image_size_getter(3, n))),
        (f"glTexSubImage{n}D", ("vui" + "ii" * n + "uup", _create_image_size_getter(2 + n, n))),
        (f"glTextureSubImage{n}D", ("vui" + "ii" * n + "uup", _create_image_size_getter(2 + n, n))),
        (f"glCompressedTexImage{n}D", ("vuiu" + "i" * n + "iip", _create_size_getter(-2, -1))),
        (f"glCompressedTexSubImage{n}D", ("vui" + "ii" * n + "uip", _create_size_getter(-2, -1))),
    )
}

NON_DRAW_SIGNATURES = {
    name: entry if isinstance(entry, str) else entry[0]
    for table in (
        WORK_FUNCTIONS,
        STATE_FUNCTIONS,
        CREATE_FUNCTIONS,
        DELETE_FUNCTIONS,
        BUFFER_UPLOADS,
        TEXTURE_UPLOADS,
    )
    for name, entry in table.items()
}
