"""Gives each map of a file a descriptor of its own.

A map's changes are written through the descriptor that it was made with. Code may close that one, and another file may
then get its number.
"""

import mmap as stock_module
import os
from contextlib import suppress
from errno import ENOSYS
from typing import Any

from _sandbox_shared import open_files

_stock: Any = stock_module.mmap
_NO_FILE = -1


class mmap(_stock):
    __module__ = "mmap"
    _fd = _NO_FILE

    def __new__(cls, fileno: int, *args: Any, **kwargs: Any) -> Any:
        fd = _NO_FILE if fileno == _NO_FILE else os.dup(fileno)
        try:
            self = _stock.__new__(cls, fd, *args, **kwargs)
        except BaseException:
            _close(fd)
            raise
        self._fd = fd
        if fd != _NO_FILE:
            open_files.noted.add(self)
        return self

    def flush(self, offset: int = 0, size: int = 0, /) -> None:
        """It writes every change, since the C library finds a map only by its first address."""
        if offset < 0 or size < 0 or offset + size > len(self):
            raise ValueError("flush values out of range")
        _stock.flush(self)

    def resize(self, newsize: int, /) -> None:
        """The stock one would change the file's size, and only then find that it cannot change the map's."""
        raise OSError(ENOSYS, "a map cannot be resized here: close it, truncate its file, and map that again")

    def close(self) -> None:
        """It raises if the changes cannot be written, which the C library would not report."""
        try:
            if self._fd != _NO_FILE and not self.closed:
                self.flush()
        finally:
            _stock.close(self)
            _close(self._fd)
            self._fd = _NO_FILE

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


def install() -> None:
    setattr(stock_module, "mmap", mmap)


def _close(fd: int) -> None:
    if fd != _NO_FILE:
        with suppress(OSError):
            os.close(fd)
