"""Makes `ThreadPoolExecutor` do each piece of work as it is submitted. Importing that class installs it."""

import sys
from collections.abc import Iterator
from concurrent.futures import Future, thread
from contextlib import contextmanager
from contextvars import Context
from functools import wraps
from logging import getLogger
from typing import Any

_stock_submit: Any = getattr(thread.ThreadPoolExecutor, "submit")


class _Worker:
    """Stands for an executor's one thread, so it has context variables of its own and no running event loop."""

    def __init__(self, executor: Any) -> None:
        self._runner = executor._create_worker_context()
        self._variables = Context()
        self._initialized = False
        self._depth = 0

    def work_for(self, executor: Any) -> None:
        # Work may submit more work, and a context cannot be entered twice.
        variables = self._variables.copy() if self._depth else self._variables
        self._depth += 1
        try:
            with _outside_event_loop():
                variables.run(self._empty_queue, executor)
        finally:
            self._depth -= 1

    def _empty_queue(self, executor: Any) -> None:
        if not self._initialized:
            self._initialized = True
            try:
                self._runner.initialize()
            except BaseException:
                getLogger("concurrent.futures").critical("Exception in initializer:", exc_info=True)
                executor._initializer_failed()
        while not executor._work_queue.empty():
            # `shutdown` puts `None` in the queue.
            if item := executor._work_queue.get():
                item.run(self._runner)


@contextmanager
def _outside_event_loop() -> Iterator[None]:
    asyncio: Any = sys.modules.get("_asyncio")
    loop = asyncio and asyncio._get_running_loop()
    if loop is None:
        yield
        return
    task = asyncio._swap_current_task(loop, None)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
        asyncio._swap_current_task(loop, task)


@wraps(_stock_submit)
def _submit(executor: Any, fn: object, /, *args: object, **kwargs: object) -> Future[object]:
    future = _stock_submit(executor, fn, *args, **kwargs)
    executor._inline_worker.work_for(executor)
    return future


def _add_worker(executor: Any) -> None:
    """The stock `submit` calls this while it holds its locks, so the work itself must wait until that returns."""
    if not hasattr(executor, "_inline_worker"):
        executor._inline_worker = _Worker(executor)


def install() -> None:
    setattr(thread.ThreadPoolExecutor, "submit", _submit)
    setattr(thread.ThreadPoolExecutor, "_adjust_thread_count", _add_worker)
