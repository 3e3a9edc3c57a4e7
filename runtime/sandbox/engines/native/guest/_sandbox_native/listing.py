"""Leaves the names of sessions' folders out of Python's listings. It is the warden that hides what they hold."""

import os
from collections.abc import Iterator
from functools import wraps
from typing import Any

SESSION_FOLDER_PREFIX = "adk-session-"

real_scandir = os.scandir
_real_listdir = os.listdir


def install() -> None:
    for name, replacement in (("listdir", _listdir), ("scandir", _Listing)):
        setattr(os, name, replacement)
        os.supports_fd.add(replacement)


def _is_shown(name: str | bytes) -> bool:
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
