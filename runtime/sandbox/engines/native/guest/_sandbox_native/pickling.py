"""Pickles what the code itself has defined by value, since a new interpreter cannot import it."""

import abc
import dataclasses
import enum
import functools
import marshal
import pickle
import sys
import types
import typing
from importlib import import_module
from importlib.util import MAGIC_NUMBER
from typing import Any

_CACHED_FUNCTION = type(functools.cache(len))
_FUNCTION_FIELDS = "__defaults__ __kwdefaults__ __dict__ __doc__ __qualname__ __module__ __annotations__".split()
_MADE_WITH_CLASS = {"__dict__", "__weakref__", "_abc_impl", "__slots__", "__orig_bases__"}
# Dataclasses tell their markers apart by identity.
_MARKERS = {id(value): name for name, value in vars(dataclasses).items() if name == "MISSING" or name[:6] == "_FIELD"}


class Pickler(pickle.Pickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=5)

    def reducer_override(self, obj: Any) -> Any:
        kind: Any = type(obj)
        if isinstance(obj, types.ModuleType):
            submodules = [name for name in list(sys.modules) if name.startswith(f"{obj.__name__}.")]
            return _module, (obj.__name__, submodules)
        if kind is types.FunctionType and not _is_importable(obj):
            return _reduce_function(obj)
        if isinstance(obj, type) and obj.__module__ == "__main__":
            return _reduce_class(obj)
        if kind is types.CodeType:
            return _code, (MAGIC_NUMBER, marshal.dumps(obj))
        if kind is types.CellType:
            return _empty_cell, ()
        if kind in (classmethod, staticmethod):
            return kind, (obj.__func__,)
        if kind is property:
            return property, (obj.fget, obj.fset, obj.fdel, obj.__doc__)
        if kind is functools.cached_property:
            return kind, (obj.func,), {"attrname": obj.attrname}
        if kind is types.MappingProxyType:
            return _read_only, (dict(typing.cast("Any", obj)),)
        if kind is _CACHED_FUNCTION and not _is_importable(obj):
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        if kind is typing.TypeVar and not _is_importable(obj):
            return _type_variable, (obj.__name__, obj.__constraints__, obj.__bound__)
        if id(obj) in _MARKERS:
            return getattr, (dataclasses, _MARKERS[id(obj)])
        return NotImplemented


def _is_importable(value: Any) -> bool:
    found: Any = sys.modules.get(value.__module__) if value.__module__ != "__main__" else None
    for name in getattr(value, "__qualname__", value.__name__).split("."):
        found = getattr(found, name, None)
    return found is value


def _reduce_function(function: Any) -> Any:
    """A function of the session keeps the session's namespace as its globals."""
    home = function.__globals__.get("__name__")
    is_module = home in sys.modules and vars(sys.modules[home]) is function.__globals__
    scope = home if is_module else {key: item for key, item in function.__globals__.items() if key != "__builtins__"}
    fields = {name: getattr(function, name) for name in _FUNCTION_FIELDS}
    # Its cells are filled last, since one may hold the function itself.
    cells = function.__closure__ or ()
    contents = [(cell, cell.cell_contents) for cell in cells if cell != types.CellType()]
    arguments = (function.__code__, scope, function.__name__, cells)
    return _function, arguments, (fields, contents), None, None, _fill_function


def _reduce_class(kind: Any) -> Any:
    fields = {name: value for name, value in vars(kind).items() if name not in _MADE_WITH_CLASS}
    fields = {name: value for name, value in fields.items() if not isinstance(value, types.MemberDescriptorType)}
    body = {name: vars(kind)[name] for name in ("__module__", "__slots__", "__orig_bases__") if name in vars(kind)}
    body["__qualname__"] = kind.__qualname__
    if issubclass(kind, enum.Enum):
        body.update({name: member.value for name, member in kind.__members__.items()})
        methods = (types.FunctionType, property, classmethod)
        if "__init__" in fields or "__new_member__" in fields:
            raise TypeError("its members cannot be made again")
        fields = {name: value for name, value in fields.items() if isinstance(value, methods) and name not in body}
    bases = () if typing.is_typeddict(kind) else kind.__bases__
    return _class, (type(kind), kind.__name__, bases, body), fields, None, None, _fill_class


def _module(name: str, submodules: list[str]) -> types.ModuleType:
    """After `import a.b` the variable is `a`, and the code expects `a.b` too."""
    module = import_module(name)
    for submodule in submodules:
        try:
            import_module(submodule)
        except Exception:
            pass  # Some modules are put in `sys.modules` by hand.
    return module


def _code(magic: bytes, marshalled: bytes) -> types.CodeType:
    if magic != MAGIC_NUMBER:
        raise ValueError("it was compiled by another version of Python")
    return marshal.loads(marshalled)


def _function(code: types.CodeType, scope: Any, name: str, cells: tuple[types.CellType, ...]) -> Any:
    return types.FunctionType(code, vars(import_module(scope)) if isinstance(scope, str) else scope, name, None, cells)


def _fill_function(function: Any, state: Any) -> None:
    fields, contents = state
    for name, value in fields.items():
        setattr(function, name, value)
    for cell, value in contents:
        cell.cell_contents = value


def _class(metaclass: Any, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
    namespace = metaclass.__prepare__(name, bases)
    for key, value in body.items():
        namespace[key] = value
    return metaclass(name, bases, namespace)


def _fill_class(kind: Any, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        setattr(kind, name, value)
    abc.update_abstractmethods(kind)


def _empty_cell() -> types.CellType:
    return types.CellType()


def _read_only(mapping: dict[Any, Any]) -> Any:
    return types.MappingProxyType(mapping)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _type_variable(name: str, constraints: tuple[Any, ...], bound: Any) -> Any:
    create: Any = typing.TypeVar
    return create(name, *constraints, bound=bound)
