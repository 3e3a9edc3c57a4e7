"""Makes `fcntl.flock` lock. The C library's own makes no system call, and always succeeds."""

import fcntl
from typing import Any

_FLOCK_BYTE = 2**52 + 1
"""The host takes a lock on this byte as a lock of the open file."""


def install() -> None:
    setattr(fcntl, "flock", flock)


def flock(fd: Any, operation: int, /) -> None:
    """Locks or unlocks the whole of a file."""
    fcntl.lockf(fd, operation, 1, _FLOCK_BYTE)
