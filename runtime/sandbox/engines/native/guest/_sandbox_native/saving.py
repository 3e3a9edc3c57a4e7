"""Saves what can be kept of a session, and loads it into a new worker.

The saved bytes are the files of /tmp, a pickle for each variable, an index in JSON, and that index's length. The
pickles share one memo, so that variables which share an object still do.
"""

import io
import linecache
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from _sandbox_shared import figures
from _sandbox_shared.encoding import decode, encode
from _sandbox_shared.evaluation import Evaluator
from _sandbox_shared.tracebacks import CODE_FILE_PREFIX

from .snapshot import restore_status, walk_tmp

_PIECE_BYTES = 2**20
_LENGTH_BYTES = 8


class _Pieces:
    """A file that passes on what is written to it, in pieces of one size."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.size = 0
        self._send = send
        self._rest = bytearray()

    def write(self, data: Any) -> None:
        view = data.raw() if hasattr(data, "raw") else memoryview(data)
        self.size += len(view)
        while len(view) >= (room := _PIECE_BYTES - len(self._rest)):
            self._rest += view[:room]
            view = view[room:]
            self.flush()
        self._rest += view

    def flush(self) -> None:
        self._send(bytes(self._rest))
        self._rest.clear()


class _Nowhere:
    def write(self, data: object) -> None:
        """A trial needs only to see that pickling works."""


def save(evaluator: Evaluator, send: Callable[[bytes], None]) -> None:
    from .pickling import Pickler

    out, lost = _Pieces(send), list[str]()
    files: list[tuple[str, int, int, int]] = []
    for path, status in walk_tmp():
        try:
            with open(path, "rb") if stat.S_ISREG(status.st_mode) else io.BytesIO() as file:
                while part := file.read(_PIECE_BYTES):
                    out.write(part)
            files.append((path, status.st_mode, status.st_mtime_ns, out.size))
        except PermissionError:
            lost.append(path)
    pickler, variables = Pickler(out), list[tuple[str, int]]()
    for name, value in list(evaluator.namespace.items()):
        if name.startswith("__") and name.endswith("__"):
            continue
        try:
            # A failure halfway would spoil the shared memo.
            Pickler(_Nowhere()).dump(value)
        except Exception:
            lost.append(name)
            continue
        pickler.dump(value)
        variables.append((name, out.size))
    cache: dict[str, Any] = linecache.cache
    index = {
        "files": files,
        "variables": variables,
        "lost": lost,
        "sources": {name: entry for name, entry in cache.items() if name.startswith(CODE_FILE_PREFIX)},
        "calls": evaluator.call_count,
        "isInputBound": evaluator.namespace.get("input") is evaluator.bound_input,
        "folder": os.getcwd() if os.stat(".").st_nlink else "/tmp",
    }
    text = encode(index)
    out.write(text + len(text).to_bytes(_LENGTH_BYTES, "little"))
    out.flush()


def load(evaluator: Evaluator, saved: bytes) -> list[str]:
    """Gives the names of what was not kept."""
    length = int.from_bytes(saved[-_LENGTH_BYTES:], "little")
    index, view, start = decode(saved[-_LENGTH_BYTES - length : -_LENGTH_BYTES]), memoryview(saved), 0
    for path, mode, modified_ns, end in index["files"]:
        if stat.S_ISDIR(mode):
            os.mkdir(path)
        else:
            with open(path, "wb") as file:
                file.write(view[start:end])
            restore_status(path, mode, modified_ns)
        start = end
    with suppress(OSError):
        os.chdir(index["folder"])
    pickles: dict[str, Any] = {}
    for name, end in index["variables"]:
        pickles[name], start = view[start:end], end
    lost = _load_variables(pickles, evaluator.namespace)
    figures.settle_restored()
    linecache.cache.update({name: tuple(entry) for name, entry in index["sources"].items()})
    evaluator.call_count = index["calls"]
    evaluator.bound_input = evaluator.namespace.get("input") if index["isInputBound"] else None
    return index["lost"] + lost


def _load_variables(pickles: dict[str, Any], namespace: dict[str, Any]) -> list[str]:
    import pickle

    lost: list[str] = []
    while True:
        unpickler, name = pickle.Unpickler(io.BytesIO(b"".join(pickles.values()))), ""
        try:
            for name in pickles:
                namespace[name] = unpickler.load()
            break
        except Exception:
            lost += _blank_out(name, pickles)
    for name in lost:
        del namespace[name]
    return lost


def _blank_out(failed: str, pickles: dict[str, Any]) -> list[str]:
    """Replaces a pickle, and each that needs its objects, with one that only takes up as many places in the memo."""
    from pickletools import genops

    blanked: list[str] = []
    missing, first = set[int](), 0
    for name, data in pickles.items():
        places, is_lost = 0, name == failed
        for operation, argument, _ in genops(bytes(data)):
            places += operation.name == "MEMOIZE"
            is_lost = is_lost or (operation.name.endswith("BINGET") and argument in missing)
        if is_lost:
            missing.update(range(first, first + places))
            pickles[name] = b"\x80\x05N" + b"\x94" * places + b"."
            blanked.append(name)
        first += places
    return blanked
