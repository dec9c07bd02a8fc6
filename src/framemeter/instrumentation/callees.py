"""Identifies and names the callee of a call site, without running any of the program's code."""

import os
import sys
from functools import partial
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

from framemeter.instrumentation.cpython_compat import PATH_SEGMENTS_ATTRIBUTE

_DESCRIPTORS = (MethodDescriptorType, WrapperDescriptorType, ClassMethodDescriptorType)
_get_mro = type.__dict__["__mro__"].__get__
_get_namespace = type.__dict__["__dict__"].__get__
_get_qualified_name = type.__dict__["__qualname__"].__get__
_get_module_name = type.__dict__["__module__"].__get__


def resolve_callee(callee: Any) -> object:
    """Returns the Python function or native callable that a call of `callee` reaches."""
    value_type = type(callee)
    if value_type is FunctionType or value_type is MethodDescriptorType:
        return callee
    if value_type is MethodType:
        return resolve_callee(callee.__func__)
    if value_type is partial:
        return resolve_callee(callee.func)
    if issubclass(value_type, (BuiltinFunctionType, MethodWrapperType)):
        owner = callee.__self__
        # The `__self__` of a cffi function is its library, which acts as its module.
        is_cffi_function = _get_module_name(type(owner)) == "_cffi_backend"
        if owner is None or is_cffi_function or issubclass(type(owner), ModuleType):
            return callee
        # A bound method is a new object each time, and holding it would keep its owner alive.
        name = callee.__name__
        method = find_class_attribute(owner, name) if issubclass(type(owner), type) else None
        if method is None:
            method = find_class_attribute(type(owner), name)
        return value_type if method is None else method
    if issubclass(value_type, type):
        method = find_class_attribute(callee, "__init__")
    elif issubclass(value_type, _DESCRIPTORS):
        return callee
    else:
        method = find_class_attribute(value_type, "__call__")
    return method if type(method) is FunctionType else callee


def get_identity(target: Any) -> object:
    """Returns the object that identifies a resolved callee. Closures of one definition share it."""
    return target.__code__ if type(target) is FunctionType else target


def get_display_name(target: Any) -> str:
    """Returns the name that reports show for a resolved callee."""
    value_type = type(target)
    if value_type is FunctionType:
        return get_function_name(target.__code__, target.__globals__)
    if issubclass(value_type, _DESCRIPTORS):
        return f"{_get_qualified_name(target.__objclass__)}.{target.__name__}"
    if issubclass(value_type, type):
        return _format_public_name(_get_module_name(target), _get_qualified_name(target))
    if issubclass(value_type, BuiltinFunctionType):
        return _format_public_name(target.__module__, target.__name__)
    # Such as a ufunc, a Cython or ctypes function, or a cached function.
    name = get_stored_attribute(target, "__name__")
    return name if type(name) is str else str(_get_qualified_name(value_type))


def get_function_name(code: CodeType, namespace: dict[str, object]) -> str:
    """Returns a library function's name, such as `json.load` or `Group.draw`."""
    name = code.co_qualname
    return name if "." in name else _format_public_name(namespace.get("__name__"), name)


def _format_public_name(module: object, name: str) -> str:
    if type(module) is not str or module in ("builtins", "__main__"):
        return name
    if module in ("_io", "io") and name == "open":
        return name
    module = {"posix": "os", "nt": "os"}.get(module, module)
    if module.startswith("_") and module[1:] in sys.stdlib_module_names:
        module = module[1:]
    if module.endswith(("_cffi", "_binding")) and "." in module:
        module = module.rpartition(".")[0]
    return f"{module}.{name}"


def find_class_attribute(value_type: object, name: str) -> object:
    """Returns the attribute `name` from the namespace of a class or of its bases, or None."""
    for base in _get_mro(value_type):
        namespace = _get_namespace(base)
        if name in namespace:
            return namespace[name]
    return None


def get_attributes(instance: object) -> dict[str, Any]:
    """Returns `instance.__dict__`, without running a property or `__getattribute__`."""
    value = _read_native_descriptor(instance, find_class_attribute(type(instance), "__dict__"))
    return value if type(value) is dict else {}


def get_stored_attribute(instance: object, name: str) -> object:
    """Returns the attribute `name` from a native field or from `__dict__`, or None."""
    value = _read_native_descriptor(instance, find_class_attribute(type(instance), name))
    return get_attributes(instance).get(name) if value is None else value


def _read_native_descriptor(instance: object, descriptor: Any) -> object:
    if type(descriptor) is GetSetDescriptorType or type(descriptor) is MemberDescriptorType:
        try:
            return descriptor.__get__(instance)
        except AttributeError, TypeError:
            pass
    return None


def get_type_module(value_type: type) -> str:
    """Returns a class's `__module__`, without running its metaclass's code."""
    module = _get_module_name(value_type)
    return module if type(module) is str else ""


def get_number(value: Any) -> float | None:
    """Returns the value of an int or a float, or None, without running a subclass's operators."""
    if issubclass(type(value), float):
        return float.__float__(value)
    return int.__int__(value) if issubclass(type(value), int) else None


def get_path_text(value: Any) -> str | None:
    """Returns the text of a str, bytes or pathlib path, or None for any other value."""
    value_type = type(value)
    if issubclass(value_type, str):
        return str.__str__(value)
    if issubclass(value_type, bytes):
        return os.fsdecode(bytes.__bytes__(value))
    if not issubclass(value_type, PurePath):
        return None
    parts: Any = get_stored_attribute(value, PATH_SEGMENTS_ATTRIBUTE)
    return str(PurePath(*parts)) if type(parts) is list else None
