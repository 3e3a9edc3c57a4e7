"""Runs one call: the worker enters Python here."""

import os
import random
from errno import EPERM
from typing import Any, NotRequired, TypedDict

from _sandbox_shared import figures, functions
from _sandbox_shared.evaluation import Evaluator

from . import channel, clock, packages

_ENDINGS = {"success": b"S", "exception": b"E", "memory": b"M"}


class Setup(TypedDict):
    env: dict[str, str]
    clock: bool
    functions: dict[str, str]
    maxArgumentBytes: int
    figures: NotRequired[str]
    """The folder in which figures are saved."""


class Request(TypedDict):
    code: str
    input: NotRequired[object]
    outputBytes: int
    last: bool
    """Whether the interpreter is discarded after this call."""
    setup: NotRequired[Setup]
    """Sent with a session's first call."""
    functions: NotRequired[dict[str, str]]
    """Those of this call that the setup may lack."""


_setup: Setup


def run() -> None:
    request: Request = channel.receive()
    if "setup" in request:
        _begin_session(request["setup"])
    functions.define(request.get("functions", {}))
    ending, output = _evaluator.run(request)
    channel.answer(_ENDINGS[ending], output)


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
    functions.connect(setup["maxArgumentBytes"], channel.call_function)
    functions.define(setup["functions"])
    figures.folder = setup.get("figures")
    figures.install()


def _run_coroutine(coroutine: Any) -> object:
    import asyncio  # pyright: ignore[reportUnusedImport]  # It imports the event loop, and so must come first.

    from .event_loop import run_top_level

    return run_top_level(coroutine)


def _hint(error: BaseException) -> str:
    if not _setup["clock"] and isinstance(error, OSError) and error.errno == EPERM and error.filename is None:
        return f"Note: {clock.NOT_GRANTED}.\n"
    return functions.hint(error)


_evaluator = Evaluator(_run_coroutine, _hint)
