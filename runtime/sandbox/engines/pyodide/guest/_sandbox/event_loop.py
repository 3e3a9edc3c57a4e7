"""An event loop that needs no sockets. Importing `asyncio` installs it."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any


class _SleepingSelector:
    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing is left that could wake one")
        time.sleep(timeout)
        return []


class EventLoop(asyncio.BaseEventLoop):
    _selector = _SleepingSelector()

    def _process_events(self, events: list[object]) -> None:
        """There is no I/O to wait for, so there are never any."""

    def _write_to_self(self) -> None:
        """There is no other thread that could need to wake the loop."""

    def run_in_executor[*Args, Result](
        self, executor: Executor | None, func: Callable[[*Args], Result], *args: *Args
    ) -> asyncio.Future[Result]:
        """There are no threads, so the work is done at once."""
        future: asyncio.Future[Result] = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


_session_loop: EventLoop | None = None


def run_top_level(coroutine: Any) -> object:
    """Top-level `await` uses one loop for the whole session, so that tasks outlive a call."""
    global _session_loop
    if _session_loop is None or _session_loop.is_closed():
        _session_loop = EventLoop()
    return _session_loop.run_until_complete(coroutine)


def install() -> None:
    setattr(asyncio, "EventLoop", EventLoop)
    setattr(getattr(asyncio.unix_events, "_DefaultEventLoopPolicy"), "_loop_factory", EventLoop)
