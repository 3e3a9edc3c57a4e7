"""An event loop that needs no sockets. Importing `asyncio` installs it."""

import asyncio
import time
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

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        """The stock method waits in a thread, but an executor here has no work left to wait for."""
        setattr(self, "_executor_shutdown_called", True)
        if executor := getattr(self, "_default_executor"):
            executor.shutdown()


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
