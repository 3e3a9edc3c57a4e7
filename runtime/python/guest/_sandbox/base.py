"""Brings a new interpreter to the state that is saved as the base."""

import builtins
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

from . import clock
from .functions import HostFunctionError

# Each of these makes every reset a little slower, and its own import free.
_PRELOADED = """
    base64 bisect collections copy csv dataclasses datetime decimal fractions functools glob hashlib heapq itertools
    json math operator pathlib random re statistics string textwrap typing zlib encodings.utf_8_sig encodings.latin_1
""".split()


def prepare() -> None:
    for name in _PRELOADED:
        import_module(name)
    modules: dict[str, Any] = sys.modules
    modules["_ctypes"] = None
    clock.install()
    builtins.__dict__.update(HostFunctionError=HostFunctionError, exit=sys.exit, quit=sys.exit)
    os.environ.clear()
    sys.argv = [""]
    sys.path.append("")
    sys.stdout, sys.stderr = _unbuffered(1, "<stdout>"), _unbuffered(2, "<stderr>")
    vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr)
    gc.collect()
    gc.freeze()


def _unbuffered(fd: int, name: str) -> io.TextIOWrapper:
    """As under `python -u`, so that a call that is stopped still shows all that it printed."""
    file = io.FileIO(fd, "w", closefd=False)
    file.name = name
    stream = io.TextIOWrapper(file, "utf-8", "backslashreplace", write_through=True)
    setattr(stream, "mode", "w")
    return stream
