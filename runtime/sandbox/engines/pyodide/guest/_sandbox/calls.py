"""Runs one call: the worker enters Python here."""

import ast
import builtins
import gc
import io
import linecache
import os
import random
import sys
from types import CodeType
from typing import Any, NotRequired, TypedDict

from . import channel, clock, packages
from .functions import host_function
from .tracebacks import CODE_FILE_PREFIX, describe
from .values import Unrepresentable, to_json

_SUCCESS, _EXCEPTION, _MEMORY = b"S", b"E", b"M"
_CO_COROUTINE = 0x80
_BUFFERED_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


class Setup(TypedDict):
    env: dict[str, str]
    clock: bool
    functions: dict[str, str]
    maxArgumentBytes: int


class Request(TypedDict):
    code: str
    input: NotRequired[object]
    outputBytes: int
    last: bool
    """Whether the interpreter is discarded after this call."""
    setup: NotRequired[Setup]
    """Sent with a session's first call."""


_namespace = vars(sys.modules["__main__"])
_setup: Setup
_call_count = 0
_bound_input: object = None


def run() -> None:
    request: Request = channel.receive()
    if "setup" in request:
        _begin_session(request["setup"])
    _bind_input(request)

    ending, output, report = _SUCCESS, b"null", ""
    try:
        output = to_json(_evaluate(request["code"]), request["outputBytes"], describe_others=True)
    except Unrepresentable as problem:
        report = f"The output is null, because the value of the last expression {problem}.\n"
    except SystemExit as stop:
        if stop.code not in (None, 0):
            ending, report = _EXCEPTION, f"SystemExit: {stop.code}\n"
    except BaseException as error:
        ending = _MEMORY if isinstance(error, MemoryError) else _EXCEPTION
        report = describe(error, list(_setup["functions"]), _setup["clock"])

    # A real interpreter flushes the files that are left open when it exits.
    left_open = [item for item in gc.get_objects() if type(item) in _BUFFERED_FILES] if request["last"] else []
    _flush([*left_open, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__])
    if report:
        os.write(2, report.encode("utf-8", "backslashreplace"))
    channel.answer(ending, output)


def _begin_session(setup: Setup) -> None:
    global _setup
    _setup = setup
    random.seed()
    packages.reseed()
    os.environ.update(setup["env"])
    if setup["clock"]:
        clock.granted = True
    else:
        clock.withhold()
    for name, description in setup["functions"].items():
        setattr(builtins, name, host_function(name, description, setup["maxArgumentBytes"]))


def _bind_input(request: Request) -> None:
    """Libraries keep the builtin of that name. A call without input leaves a variable that the code itself set."""
    global _bound_input
    if "input" in request or _namespace.get("input", _bound_input) is _bound_input:
        _namespace["input"] = _bound_input = request.get("input")


def _evaluate(source: str) -> object:
    """Runs the code, and gives the value of its last statement if that is an expression."""
    global _call_count
    _call_count += 1
    filename = f"{CODE_FILE_PREFIX}{_call_count}>"
    linecache.cache[filename] = (len(source), None, io.StringIO(source, None).readlines(), filename)

    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree: Any = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    # Both parts are compiled before either runs, so that a syntax error has no effects.
    statements = tree.body and compile(tree, filename, "exec", flags)
    expression = last and compile(ast.Expression(last.value), filename, "eval", flags)
    if statements:
        _execute(statements)
    return _execute(expression) if expression else None


def _execute(code: CodeType) -> object:
    result = eval(code, _namespace)
    if not code.co_flags & _CO_COROUTINE:
        return result
    import asyncio  # pyright: ignore[reportUnusedImport]  # It imports the event loop, and so must come first.

    from .event_loop import run_top_level

    return run_top_level(result)


def _flush(files: list[Any]) -> None:
    for file in files:
        try:
            file.flush()
        except Exception:
            pass  # The code may have closed or replaced it.
