"""Lets a package load although it takes a browser, or a whole Unix, for granted.

Where a package's top-level code imports such a module with no `try` around it, it gets a placeholder that fails when it
is used. Every other import of the module fails as usual, so code that probes for it still takes its fallback.
"""

import builtins
import sys
from collections.abc import Mapping, Sequence
from dis import Bytecode
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

_BROWSER_MODULES = frozenset({"js", "pyodide", "pyodide_js"})
_ABSENT = _BROWSER_MODULES | {"_multiprocessing", "curses", "dbm", "grp", "pwd", "readline", "resource", "syslog"}
# urllib3 keeps its sockets this way, so that a request fails with the error that its callers catch.
_REPLACED = {"urllib3.contrib.emscripten": "def inject_into_urllib3(): pass"}

_stock_get_code = SourceFileLoader.get_code


class JsException(AttributeError):
    """Code for the browser catches this where a request fails. It also makes `hasattr` deny every feature."""

    @property
    def message(self) -> str:
        return str(self)


def install() -> None:
    setattr(SourceFileLoader, "get_code", _get_code)


def _get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
    """Only a module that imports an absent one gets its own `__import__`, so no other import is slowed."""
    if fullname in _REPLACED:
        return compile(_REPLACED[fullname], loader.path, "exec")
    code = _stock_get_code(loader, fullname)
    if code and fullname in sys.modules and code.co_filename.startswith("/lib/site-packages/") and _needs_absent(code):
        vars(sys.modules[fullname]).setdefault("__builtins__", {**vars(builtins), "__import__": _import})
    return code


def _needs_absent(code: CodeType) -> bool:
    # Reading the instructions is slow, and the names rule out nearly every module.
    return not _ABSENT.isdisjoint(map(_root, code.co_names)) and any(
        step.opname == "IMPORT_NAME" and _root(step.argval) in _ABSENT for step in Bytecode(code)
    )


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    importer = sys._getframe(1)  # pyright: ignore[reportPrivateUsage]
    # The top-level code keeps the copy that it started with, and the functions that it defines get the real builtins.
    importer.f_globals["__builtins__"] = vars(builtins)
    try:
        return builtins.__import__(name, globals, locals, fromlist or (), level)
    except ModuleNotFoundError as error:
        if error.name != _root(name) or error.name not in _ABSENT or _is_guarded(importer):
            raise
    if fromlist:
        return _placeholder_module(name, {member: _placeholder(f"{name}.{member}") for member in fromlist})
    # As `import a.b` does, this gives `a`.
    module = _placeholder_module(name, {})
    while "." in name:
        name, _, member = name.rpartition(".")
        module = _placeholder_module(name, {member: module})
    return module


def _is_guarded(importer: FrameType) -> bool:
    """Whether any code of the importer's own package is ready for the import to fail."""
    package = _package_of(importer)
    frame: FrameType | None = importer
    while frame:
        if _package_of(frame) == package:
            handlers: list[Any] = getattr(Bytecode(frame.f_code), "exception_entries")
            if any(handler.start <= frame.f_lasti < handler.end for handler in handlers):
                return True
        frame = frame.f_back
    return False


def _placeholder_module(name: str, members: Mapping[str, object]) -> ModuleType:
    def missing(member: str) -> NoReturn:
        raise _lookup_error(f"{name}.{member}")

    module = ModuleType(name)
    vars(module).update(members, __getattr__=missing, __all__=[])
    return module


class _Placeholder(type):
    """It is a class, so that annotations, `isinstance` and subclasses accept it."""

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise OSError(_reason(cls.__name__))

    def __getattr__(cls, member: str) -> NoReturn:
        raise _lookup_error(f"{cls.__name__}.{member}")


def _placeholder(name: str) -> type:
    return JsException if name.endswith(".JsException") else _Placeholder(name, (), {})


def _lookup_error(name: str) -> AttributeError:
    return (JsException if _root(name) in _BROWSER_MODULES else AttributeError)(_reason(name))


def _reason(name: str) -> str:
    lacking = "network, browser or JavaScript" if _root(name) in _BROWSER_MODULES else f"module {_root(name)}"
    return f"this sandbox has no {lacking}, so {name} cannot be used"


def _package_of(frame: FrameType) -> str:
    return _root(frame.f_globals.get("__name__", ""))


def _root(name: str) -> str:
    return name.partition(".")[0]
