"""Measures what a call keeps in its read-write folders, in the units of the host's own quota."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from typing import Any

from . import usage
from .listing import real_scandir

_ENTRY_BYTES, _BLOCK_BYTES = 256, 4096
_UNMEASURABLE = 2**62
_ENTRIES_IN_A_STEP = 1000
_COARSE_CLOCK = 5
"""The clock that dates files."""


class DiskMeter:
    """A session's own folders count whole. A shared one counts what the session adds, and never more than it holds."""

    def __init__(self, folders: list[Any], account: Any, worker: int, between_steps: Callable[[], None]) -> None:
        self.shared_bytes: int = account["sharedBytes"]
        self.is_full: bool = account["isFull"]
        self._limit: int = account["limit"]
        self._earlier_shared_bytes = self.shared_bytes
        self._paths = {
            budget: [folder["path"] for folder in folders if folder["writable"] and folder["budget"] == budget]
            for budget in ("own", "shared", "artifacts")
        }
        self._between_steps = between_steps
        self._worker = worker
        self._started_ns = time.clock_gettime_ns(_COARSE_CLOCK)
        self._written_before = usage.written_bytes([worker]) if self._paths["shared"] else 0
        self._artifacts_before = self._size("artifacts")
        self._allowed = self._limit
        if self._paths["own"] or self.is_full:
            # A session that is already past its limit may still run, to make room.
            self._allowed = max(self._limit, self._kept_bytes(False))
            self.is_full = self._allowed > self._limit
        self._began_full = self.is_full

    @property
    def largest_file(self) -> int | None:
        """The kernel keeps this bound on each file, exactly. The sum of them is only measured now and then."""
        if not any(self._paths.values()):
            return None
        return 0 if self.is_full else min(max(self._limit - _BLOCK_BYTES, 0), _UNMEASURABLE)

    def is_exceeded(self, has_forked: bool, *, at_end: bool) -> bool:
        """At the end the host judges the artifacts, exactly."""
        if not any(self._paths.values()):
            return False
        nameless = self._nameless_bytes()
        kept = self._kept_bytes(has_forked)
        self.is_full = kept > self._limit
        if at_end and self._began_full and self._size("artifacts") != self._artifacts_before:
            # No file could grow, so those that the call wrote are cut short.
            return True
        artifacts = 0 if at_end else self._size("artifacts") - self._artifacts_before
        return kept + nameless > self._allowed or artifacts + nameless > self._limit + 2**20

    def _kept_bytes(self, has_forked: bool) -> int:
        total = fresh = fresh_count = 0
        for cost, changed_ns in self._walk("shared"):
            total += cost
            if changed_ns >= self._started_ns:
                fresh, fresh_count = fresh + cost, fresh_count + 1
        if fresh and not has_forked:
            # Other sessions write here too, so no more counts than this one can have written.
            written = usage.written_bytes([self._worker]) - self._written_before
            fresh = min(fresh, written + fresh_count * (_ENTRY_BYTES + _BLOCK_BYTES))
        self.shared_bytes = min(total, self._earlier_shared_bytes + fresh)
        return self._size("own") + self.shared_bytes

    def _size(self, budget: str) -> int:
        return sum(cost for cost, _ in self._walk(budget))

    def _walk(self, budget: str) -> Iterator[tuple[int, int]]:
        folders, count = list(self._paths[budget]), 0
        while folders:
            try:
                with real_scandir(folders.pop()) as entries:
                    for entry in entries:
                        if (count := count + 1) % _ENTRIES_IN_A_STEP == 0:
                            self._between_steps()
                        if (status := _status(entry.path, follow=False)) is None:
                            continue
                        if stat.S_ISDIR(status.st_mode):
                            folders.append(entry.path)
                        yield _cost(status), status.st_ctime_ns
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                pass  # It has gone, or it is another user's and so closed to the worker too.
            except OSError:
                yield _UNMEASURABLE, self._started_ns

    def _nameless_bytes(self) -> int:
        """A deleted file takes up room until it is closed."""
        devices = {os.stat(path).st_dev for paths in self._paths.values() for path in paths}
        links = [f"/proc/{pid}/fd/{fd}" for pid in usage.processes() for fd in usage.entries(pid, "fd")]
        files = [file for link in links if (file := _status(link, follow=True)) and file.st_nlink == 0]
        return sum({file.st_ino: _cost(file) for file in files if file.st_dev in devices}.values())


def _status(path: str, *, follow: bool) -> os.stat_result | None:
    try:
        return os.stat(path, follow_symlinks=follow)
    except (FileNotFoundError, ProcessLookupError):
        return None


def _cost(status: os.stat_result) -> int:
    return _ENTRY_BYTES + -(-status.st_size // _BLOCK_BYTES) * _BLOCK_BYTES
