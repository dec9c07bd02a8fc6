"""The OpenGL functions that create and delete objects, with their trampoline signatures."""

import ctypes
from typing import Any

REFERENCE_TYPE: Any = type(ctypes.byref(ctypes.c_int()))
_KINDS_BY_PLURAL = {
    "Textures": "texture",
    "Buffers": "buffer",
    "VertexArrays": "vertex array",
    "Framebuffers": "framebuffer",
    "Renderbuffers": "renderbuffer",
    "Samplers": "sampler",
    "Queries": "query",
}
# The signature, and the argument index of the object count, or None for one object.
CREATE_FUNCTIONS: dict[str, tuple[str, int | None]] = {
    **{f"gl{verb}{kind}": ("vip", 0) for kind in _KINDS_BY_PLURAL for verb in ("Gen", "Create")},
    "glCreateTextures": ("vuip", 1),
    "glCreateQueries": ("vuip", 1),
    "glCreateProgram": ("u", None),
    "glCreateShader": ("uu", None),
}
# The signature, and the kind of object.
DELETE_FUNCTIONS = {
    **{f"glDelete{plural}": ("vip", kind) for plural, kind in _KINDS_BY_PLURAL.items()},
    "glDeleteProgram": ("vu", "program"),
    "glDeleteShader": ("vu", "shader"),
}
# The functions that create or delete an array of names, and the kind of object.
OBJECT_KINDS = {
    f"gl{verb}{plural}": kind
    for plural, kind in _KINDS_BY_PLURAL.items()
    for verb in ("Gen", "Create", "Delete")
}

# The functions that begin or end an object's life. A program is first seen when it is linked.
LIFETIME_SIGNATURES = {
    **{name: (CREATE_FUNCTIONS.get(name) or DELETE_FUNCTIONS[name])[0] for name in OBJECT_KINDS},
    "glLinkProgram": "vu",
    "glDeleteProgram": "vu",
}


def read_object_names(count: Any, names: Any) -> list[int]:
    """Read `count` names from an address or a ctypes argument, or raise TypeError."""
    count = max(int(getattr(count, "value", count)), 0)
    if not isinstance(names, (int, ctypes.c_void_p, ctypes._Pointer, REFERENCE_TYPE)):
        values = memoryview(names)
        if values.itemsize != ctypes.sizeof(ctypes.c_uint):
            raise TypeError(f"names must have 4-byte items, not {values.itemsize}-byte items")
        return list(memoryview(values.tobytes()).cast("I")[:count])
    address = names if isinstance(names, int) else ctypes.cast(names, ctypes.c_void_p).value
    return list((ctypes.c_uint * count).from_address(address)) if address else []
