"""Brings the stock base to the state that is saved as a package set's base."""

import gc
import os
import site
import sys
from importlib import import_module
from typing import Any

from . import channel

_FILE_DESCRIPTORS = range(3, 64)


def preload() -> None:
    """Gives no answer if an import fails. The parent then starts afresh, without the module that was named last."""
    request = channel.receive()
    sys.path.remove("")
    site.addsitedir(request["folder"])
    sys.path.append("")
    for name in request["modules"]:
        os.write(1, f"\n\0{name}\n".encode())
        import_module(name)
        sys.stdout.flush()
        gc.collect()
        # A base is only memory, so a module that keeps more than that is imported by each session.
        if os.listdir("/tmp") or os.getcwd() != "/tmp" or any(map(_is_open, _FILE_DESCRIPTORS)):
            raise RuntimeError(f"{name} keeps files")
    gc.freeze()
    channel.answer(b"S", b"true")


def reseed() -> None:
    """Generators that were seeded while the base was built would repeat themselves in every session."""
    modules: dict[str, Any] = sys.modules
    if "numpy.random" in modules:
        modules["numpy.random"].seed()
    if "tempfile" in modules:
        modules["tempfile"]._name_sequence = None


def _is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True
