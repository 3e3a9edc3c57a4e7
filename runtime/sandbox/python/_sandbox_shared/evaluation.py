"""Runs a call's code in the session's namespace, and reports how it ended."""

import ast
import io
import linecache
import os
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, Literal

from . import figures, open_files
from .tracebacks import CODE_FILE_PREFIX, describe
from .values import Unrepresentable, to_json

Ending = Literal["success", "exception", "memory"]

_CO_COROUTINE = 0x80


class Evaluator:
    """`run_coroutine` serves top-level `await`, and `hint` gives the lines that follow an exception's traceback."""

    def __init__(self, run_coroutine: Callable[[Any], object], hint: Callable[[BaseException], str]) -> None:
        self.namespace = vars(sys.modules["__main__"])
        self.call_count = 0
        self.bound_input: object = None
        self._run_coroutine = run_coroutine
        self._hint = hint

    def run(self, request: Any) -> tuple[Ending, bytes]:
        """The request has `code`, `outputBytes`, perhaps `input`, and `last` if the interpreter ends after it."""
        self._bind_input(request)
        if not request["last"]:
            open_files.track()
        ending: Ending = "success"
        output, report = b"null", ""
        try:
            output = to_json(self._evaluate(request["code"]), request["outputBytes"], describe_others=True)
        except Unrepresentable as problem:
            report = f"The output is null, because the value of the last expression {problem}.\n"
        except SystemExit as stop:
            if stop.code not in (None, 0):
                ending, report = "exception", f"SystemExit: {stop.code}\n"
        except BaseException as error:
            ending = "memory" if isinstance(error, MemoryError) else "exception"
            report = describe(error) + self._hint(error)
        if ending != "memory":
            report += figures.save_left_open()

        unwritten = open_files.flush(open_files.left_open(request["last"]))
        if unwritten and ending == "success":
            ending, output, report = "exception", b"null", report + open_files.give_up(unwritten)
        open_files.flush([sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__])
        if report:
            os.write(2, report.encode("utf-8", "backslashreplace"))
        return ending, output

    def _bind_input(self, request: Any) -> None:
        """Libraries keep the builtin of that name. A call without input leaves a variable that the code itself set."""
        if "input" in request or self.namespace.get("input", self.bound_input) is self.bound_input:
            self.namespace["input"] = self.bound_input = request.get("input")

    def _evaluate(self, source: str) -> object:
        """Runs the code, and gives the value of its last statement if that is an expression."""
        self.call_count += 1
        filename = f"{CODE_FILE_PREFIX}{self.call_count}>"
        linecache.cache[filename] = (len(source), None, io.StringIO(source, None).readlines(), filename)

        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        tree: Any = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        # Both parts are compiled before either runs, so that a syntax error has no effects.
        statements = tree.body and compile(tree, filename, "exec", flags)
        expression = last and compile(ast.Expression(last.value), filename, "eval", flags)
        if statements:
            self._execute(statements)
        return self._execute(expression) if expression else None

    def _execute(self, code: CodeType) -> object:
        result = eval(code, self.namespace)
        return self._run_coroutine(result) if code.co_flags & _CO_COROUTINE else result
