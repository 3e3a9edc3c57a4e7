"""Flushes the files that the code leaves open, so that what the host saves after a call is whole."""

import builtins
import gc
import io
from collections.abc import Iterable
from functools import wraps
from typing import Any

_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)

_opened: Any = None


def track() -> None:
    """Notes each file that is opened from now on. Searching a REPL's objects after each call would be slow."""
    global _opened
    if _opened is not None:
        return
    from weakref import WeakSet

    _opened, stock = WeakSet[Any](), io.open

    @wraps(stock)
    def open_and_note(*args: Any, **kwargs: Any) -> Any:
        file: Any = stock(*args, **kwargs)
        _opened.add(file)
        return file

    # Like a builtin, a static method does not bind when a class holds it.
    for module in (builtins, io):
        setattr(module, "open", staticmethod(open_and_note))


def left_open(is_last: bool) -> list[Any]:
    """All of them after an interpreter's last call, as when a real one exits. Otherwise those that were noted."""
    return [item for item in (gc.get_objects() if is_last else _opened or ()) if type(item) in _BUFFERED]


def flush(files: Iterable[Any]) -> None:
    for file in files:
        try:
            file.flush()
        except Exception:
            pass  # The code may have closed or replaced it.
