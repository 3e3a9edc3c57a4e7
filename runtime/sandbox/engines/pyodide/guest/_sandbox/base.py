"""Brings a new interpreter to the state that is saved as the base."""

import builtins
import gc
import io
import os
import sys
from typing import Any

from _sandbox_shared.functions import HostFunctionError
from _sandbox_shared.preloaded import import_library

from . import clock, hashes, locks, maps


def prepare() -> None:
    import_library()
    modules: dict[str, Any] = sys.modules
    modules["_ctypes"] = None
    clock.install()
    hashes.install()
    locks.install()
    maps.install()
    builtins.__dict__.update(HostFunctionError=HostFunctionError, exit=sys.exit, quit=sys.exit)
    os.environ.clear()
    _make_tmp_home()
    sys.argv = [""]
    sys.path.append("")
    for fd, name in enumerate(("stdout", "stderr"), start=1):
        setattr(sys, name, stream := _unbuffered(fd, f"<{name}>"))
        setattr(sys, f"__{name}__", stream)
    gc.collect()
    gc.freeze()


def _unbuffered(fd: int, name: str) -> io.TextIOWrapper:
    """As under `python -u`, so that a call that is stopped still shows all that it printed."""
    file = io.FileIO(fd, "w", closefd=False)
    file.name = name
    stream = io.TextIOWrapper(file, "utf-8", "backslashreplace", write_through=True)
    setattr(stream, "mode", "w")
    return stream


def _make_tmp_home() -> None:
    """There are no accounts to look `~` up in, and `os.environ` holds only what was granted."""
    expand = os.path.expanduser

    def expanduser(path: Any) -> Any:
        expanded = expand(path)
        text = os.fsdecode(expanded)
        if text.partition("/")[0] != "~":
            return expanded
        return os.fsencode(f"/tmp{text[1:]}") if isinstance(expanded, bytes) else f"/tmp{text[1:]}"

    setattr(os.path, "expanduser", expanduser)
