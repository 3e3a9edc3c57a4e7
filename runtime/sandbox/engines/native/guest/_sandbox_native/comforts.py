"""Makes ordinary Python work under the sandbox's rules. None of this is enforcement."""

import builtins
import mmap
import os
import sys
from collections.abc import Iterator
from functools import wraps
from typing import Any

from _sandbox_shared import figures
from _sandbox_shared.functions import HostFunctionError

from . import linux

SESSION_FOLDER_PREFIX = "adk-session-"

real_scandir = os.scandir
_real_listdir = os.listdir


def install() -> None:
    """Runs before the packages are imported."""
    builtins.__dict__.update(HostFunctionError=HostFunctionError, exit=sys.exit, quit=sys.exit)
    for name, replacement in (("listdir", _listdir), ("scandir", _Listing)):
        setattr(os, name, replacement)
        os.supports_fd.add(replacement)
    setattr(mmap, "mmap", _Map)
    figures.install()


def settle() -> None:
    """Runs after them, and leaves the interpreter as a session first sees it."""
    if sys.version_info >= (3, 14):
        import multiprocessing

        # The default would need a socket to listen on.
        multiprocessing.set_start_method("fork")
    linux.clear_environment()
    sys.argv = [""]
    sys.path.append("")
    sys.modules["__main__"] = main = type(sys)("__main__")
    vars(main)["__builtins__"] = builtins


def reseed() -> None:
    """`random` does this itself after a fork."""
    modules: dict[str, Any] = sys.modules
    if "numpy.random" in modules:
        modules["numpy.random"].seed()


def _is_shown(name: str | bytes) -> bool:
    """The warden has covered such a folder, and cannot take its name out of the folder above."""
    return not os.fsdecode(name).startswith(SESSION_FOLDER_PREFIX)


@wraps(_real_listdir)
def _listdir(path: Any = None) -> list[Any]:
    return list(filter(_is_shown, _real_listdir(path)))


class _Listing:
    def __init__(self, path: Any = None) -> None:
        self._entries: Any = real_scandir(path)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        while not _is_shown((entry := next(self._entries)).name):
            pass
        return entry

    def __enter__(self) -> "_Listing":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries.close()


class _Map(mmap.mmap):
    """Shared memory with no file is refused, since it cannot be measured. A file with no name does the same job."""

    def __new__(cls, fileno: int, length: int, flags: int = mmap.MAP_SHARED, *args: Any, **kwargs: Any) -> Any:
        create: Any = super().__new__
        if fileno != -1 or not flags & mmap.MAP_SHARED:
            return create(cls, fileno, length, flags, *args, **kwargs)
        with open(os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR, 0o600), "r+b", buffering=0) as file:
            file.truncate(length)
            return create(cls, file.fileno(), length, flags & ~mmap.MAP_ANONYMOUS, *args, **kwargs)
