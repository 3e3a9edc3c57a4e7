"""Keeps a fork of the template small. Each page that a fork writes to becomes its own."""

import ctypes
import os

_python = ctypes.PyDLL(None, use_errno=True)
_allocate = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_size_t)(("PyObject_Malloc", _python))
_SMALL_SIZES = range(16, 513, 16)
_LARGE_SIZE = 1000
_FRESH_POOL_BYTES, _FRESH_HEAP_BYTES = 15 * 1024, 2**20
_MOST_BYTES = 2**23
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def plug_holes() -> None:
    """Fills the gaps among the template's objects, over which a fork's new ones would otherwise be scattered."""
    for size in _SMALL_SIZES:
        _allocate_until_fresh(size, _FRESH_POOL_BYTES)
    _allocate_until_fresh(_LARGE_SIZE, _FRESH_HEAP_BYTES)


def reuse_large_blocks() -> None:
    """glibc reaches these settings by itself in a process that has worked for long. A new fork should start there."""
    if hasattr(_python, "mallopt"):
        _python.mallopt(_MMAP_THRESHOLD, 2**25)
        _python.mallopt(_TRIM_THRESHOLD, 2**26)


def bare_fork() -> int:
    """Skips the packages' handlers, which a warden has no use for. The process must have only one thread."""
    pid: int = _python.fork()
    if pid < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return pid


def _allocate_until_fresh(size: int, run_bytes: int) -> None:
    """A long run of neighbouring blocks shows that the gaps are used up."""
    run = last = 0
    for _ in range(_MOST_BYTES // size):
        address = _allocate(size)
        run, last = run + size if 0 < address - last <= size + 16 else 0, address
        if run >= run_bytes:
            return
