"""The process that runs a session's code. It is confined before it reads its first request."""

import os
import signal
import threading
from typing import Any, NoReturn

from _sandbox_shared import figures, functions
from _sandbox_shared.encoding import decode, encode
from _sandbox_shared.evaluation import Ending, Evaluator

from . import cell, comforts, saving
from .link import Link
from .snapshot import Snapshots


def serve(fd: int, blueprint: cell.Blueprint) -> NoReturn:
    try:
        try:
            cell.confine_worker(blueprint)
        except OSError as error:
            Link(fd).send({"kind": "failed", "detail": error.strerror})
            raise
        _Worker(fd).serve()
    finally:
        os._exit(1)


class _Worker:
    def __init__(self, fd: int) -> None:
        self._link = Link(fd)
        self._evaluator = Evaluator(self._run_coroutine, functions.hint)
        self._snapshots = Snapshots()
        self._turn = threading.Lock()
        """Held while the link is in use, and between calls, when a thread's host function must wait."""
        self._pid = os.getpid()
        self._loop: Any = None

    def serve(self) -> NoReturn:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self._link.send({"kind": "confined"})
        comforts.reseed()
        self._turn.acquire()
        while True:
            order, payload = self._link.receive()
            request = decode(payload)
            if "setup" in request:
                self._begin_session(request["setup"])
            if order["keepsState"]:
                snapshot = self._snapshots.take()
                if snapshot is None:
                    # This is the snapshot, and the call that it was made for has been rolled back.
                    self._link, self._pid = Link(self._link.fd), os.getpid()
                    continue
                self._link.send({"kind": "snapshot", "pid": snapshot})
            ending, output = self._perform(order["kind"], request)
            self._link.send({"kind": "answer", "ending": ending}, output)

    def _begin_session(self, setup: Any) -> None:
        os.chdir("/tmp")
        os.environ.update(setup["env"])
        functions.connect(setup["maxArgumentBytes"], self._call_function)
        functions.define(setup["functions"])
        figures.folder = setup.get("figures")

    def _perform(self, task: str, request: Any) -> tuple[Ending, bytes]:
        if task == "save":
            return "success" if self._save() else "exception", b"null"
        if task == "load":
            saved = b"".join(self._link.receive()[1] for _ in range(request["pieces"]))
            return "success", encode(saving.load(self._evaluator, saved))
        functions.define(request.get("functions", {}))
        self._turn.release()
        result = self._evaluator.run(request)
        if os.getpid() != self._pid:
            # The code has forked, and its child has run to the end too.
            os._exit(0 if result[0] == "success" else 1)
        self._turn.acquire()
        return result

    def _save(self) -> bool:
        """A fork does it, so that pickling can neither change the session nor add to its memory."""
        if (child := os.fork()) == 0:
            try:
                saving.save(self._evaluator, lambda piece: self._link.send({"kind": "piece"}, piece))
                os._exit(0)
            finally:
                os._exit(1)
        return os.waitpid(child, 0)[1] == 0

    def _call_function(self, call: bytes) -> Any:
        if os.getpid() != self._pid:
            raise functions.HostFunctionError("a host function cannot be called from a subprocess")
        with self._turn:
            self._link.send({"kind": "function"}, call)
            return decode(self._link.receive()[1])

    def _run_coroutine(self, coroutine: Any) -> object:
        """Top-level `await` uses one loop for the whole session, so that tasks outlive a call."""
        import asyncio
        import selectors

        if self._loop is None or self._loop.is_closed():
            # A snapshot would share an epoll's state with the worker.
            self._loop = asyncio.SelectorEventLoop(selectors.PollSelector())
        return self._loop.run_until_complete(coroutine)
