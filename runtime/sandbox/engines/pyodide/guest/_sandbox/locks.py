"""Makes `fcntl.flock` lock. The C library's own makes no system call, and always succeeds."""

import fcntl
from typing import Any


def install() -> None:
    setattr(fcntl, "flock", flock)


def flock(fd: Any, operation: int, /) -> None:
    """Locks or unlocks the whole of a file."""
    fcntl.lockf(fd, operation)
