"""Flushes the files that the code leaves open.

What the host saves after a call is then whole, and a rollback brings back no buffer that would be written twice.
"""

import builtins
import gc
import io
from collections.abc import Iterable
from contextlib import suppress
from functools import wraps
from typing import Any
from weakref import WeakSet

_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)

noted = WeakSet[Any]()
"""What is flushed after each call. Searching a REPL's objects would be slow."""

_is_tracking = False


class _Builtin(staticmethod):  # pyright: ignore[reportMissingTypeArgument]
    """Like a builtin, it does not bind when a class holds it, and it is pickled by its name."""

    def __reduce__(self) -> str:
        return "open"


def track() -> None:
    """Notes each file that is opened for writing from now on."""
    global _is_tracking
    if _is_tracking:
        return
    _is_tracking, stock = True, io.open

    @wraps(stock)
    def open_and_note(*args: Any, **kwargs: Any) -> Any:
        file: Any = stock(*args, **kwargs)
        if file.writable():
            noted.add(file)
        return file

    open_and_note.__module__ = "io"
    replacement = _Builtin(open_and_note)
    for module in (builtins, io):
        setattr(module, "open", replacement)


def left_open(is_last: bool) -> list[Any]:
    """All of them after an interpreter's last call, as when a real one exits. Otherwise the noted, and what wraps those."""
    binary = [file for file in noted if isinstance(file, (io.BufferedIOBase, io.RawIOBase)) and _is_open(file)]
    others = gc.get_objects() if is_last else gc.get_referrers(*binary) if binary else ()
    return [*(item for item in others if type(item) in _BUFFERED), *noted]


def _is_open(file: Any) -> bool:
    try:
        return not file.closed
    except ValueError:
        return False  # It has been detached.


def flush(files: Iterable[Any]) -> list[tuple[Any, OSError]]:
    """Gives the files that could not be written."""
    unwritten: list[tuple[Any, OSError]] = []
    for file in files:
        try:
            file.flush()
        except OSError as error:
            unwritten.append((file, error))
        except Exception:
            pass  # The code may have closed or replaced it.
    return unwritten


def give_up(unwritten: Iterable[tuple[Any, OSError]]) -> str:
    """Closes the files, so that each fails only one call, and gives the lines that say so."""
    lines: set[str] = set()
    for file, error in unwritten:
        what = repr(file.name) if hasattr(file, "name") else "a file"
        lines.add(f"{type(error).__name__}: changes to {what}, which was left open, were not written: {error}\n")
        with suppress(Exception):
            file.close()
    return "".join(sorted(lines))
