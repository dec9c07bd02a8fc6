"""static/responses.d.ts must match the Python types. Run this file as a script to regenerate it."""

import dataclasses
import typing
from enum import StrEnum
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from framemeter.viewer import STATIC_DIRECTORY
from framemeter.viewer.responses import EmbeddedData
from framemeter.viewer.routes.comparison import describe_comparison
from framemeter.viewer.routes.endpoints import HANDLERS
from framemeter.viewer.routes.state import get_state

DECLARATIONS_PATH = STATIC_DIRECTORY / "responses.d.ts"
HEADER = "// Generated from responses.py by `python tests/viewer/test_responses.py`. Do not edit.\n"
PRIMITIVES = {int: "number", float: "number", str: "string", bool: "boolean", NoneType: "null"}


def generate_declarations():
    interfaces = {}

    def declare_interface(name, hints):
        fields = "".join(f"  {key}: {convert_type(hint)};\n" for key, hint in hints.items())
        interfaces[name] = f"\ninterface {name} {{\n{fields}}}\n"
        return name

    def convert_type(hint):
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is None:
            if typing.is_typeddict(hint) or dataclasses.is_dataclass(hint):
                return declare_interface(hint.__name__, get_type_hints(hint))
            if hint is Any:
                return "any"
            return PRIMITIVES[str if issubclass(hint, StrEnum) else hint]
        if origin is Literal:
            return {(True,): "true"}[arguments]
        if origin is list or arguments[-1] is ...:
            return f"{convert_type(arguments[0])}[]"
        parts = list(map(convert_type, arguments))
        return {
            Union: " | ".join(parts),
            tuple: f"[{', '.join(parts)}]",
            dict: f"Record<{', '.join(parts)}>",
        }[origin]

    handlers = {"state": get_state, **HANDLERS, "comparison": describe_comparison}
    declare_interface(
        "Responses", {name: handler.__annotations__["return"] for name, handler in handlers.items()}
    )
    convert_type(EmbeddedData)
    return HEADER + "".join(interfaces.values())


def test_typescript_declarations_match_the_python_types():
    assert DECLARATIONS_PATH.read_text("utf-8") == generate_declarations(), HEADER


if __name__ == "__main__":
    DECLARATIONS_PATH.write_text(generate_declarations(), "utf-8", newline="\n")
