"""Brings a new interpreter to the state that is saved as the base."""

import builtins
import gc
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
    streams: list[Any] = [sys.stdout, sys.stderr]
    for stream in streams:
        # A call that is stopped still shows the lines that it printed.
        stream.reconfigure(line_buffering=True, errors="backslashreplace")
    gc.collect()
    gc.freeze()
