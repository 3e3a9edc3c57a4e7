"""Makes ordinary Python work under the sandbox's rules. None of this is enforcement."""

import builtins
import mmap
import os
import sys
from typing import Any

from _sandbox_shared import figures
from _sandbox_shared.functions import HostFunctionError

from . import linux


def install() -> None:
    """Runs before the packages are imported."""
    builtins.__dict__.update(HostFunctionError=HostFunctionError, exit=sys.exit, quit=sys.exit)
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


class _Map(mmap.mmap):
    """Shared memory with no file is refused, since it cannot be measured. A file with no name does the same job."""

    def __new__(cls, fileno: int, length: int, flags: int = mmap.MAP_SHARED, *args: Any, **kwargs: Any) -> Any:
        create: Any = super().__new__
        if fileno != -1 or not flags & mmap.MAP_SHARED:
            return create(cls, fileno, length, flags, *args, **kwargs)
        with open(os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR, 0o600), "r+b", buffering=0) as file:
            file.truncate(length)
            return create(cls, file.fileno(), length, flags & ~mmap.MAP_ANONYMOUS, *args, **kwargs)
