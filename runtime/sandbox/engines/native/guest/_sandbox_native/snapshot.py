"""Rollback: before each call of a REPL, the worker forks a snapshot, and copies what has changed in /tmp."""

import os
import random
import shutil
import signal
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from posix import listdir

from .cell import ROLLBACK

REVIVE = signal.SIGUSR1
"""The warden sends this to a snapshot that is to become the worker."""

_CLOCK_STEP_NS = 20_000_000


class Snapshots:
    def __init__(self) -> None:
        self._earlier: list[int] = []
        self._entries: dict[str, os.stat_result] = {}
        self._copies: dict[str, str] = {}
        self._copied_ns = 0
        self._names = count()

    def take(self) -> int | None:
        """Gives the snapshot's id. In the snapshot it returns only after a rollback, and gives `None`."""
        self._earlier = [pid for pid in self._earlier if not _reap(pid)]
        self._copy_tmp()
        positions, random_state = _file_positions(), random.getstate()
        # A frozen snapshot gets a hangup when its parent ends.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [REVIVE, signal.SIGHUP])
        # The parent goes on, since only it keeps the session's threads.
        pid = os.fork()
        if pid:
            self._earlier.append(pid)
            # Signals that the code sends to its own group must not reach the snapshot.
            os.setpgid(pid, pid)
        else:
            while signal.sigwaitinfo([REVIVE]).si_pid != 1:
                pass
            signal.sigtimedwait([signal.SIGHUP], 0)
            self._restore_tmp()
            random.setstate(random_state)
            for fd, position in positions.items():
                with suppress(OSError):
                    os.lseek(fd, position, os.SEEK_SET)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return pid or None

    def _copy_tmp(self) -> None:
        now_ns, entries = time.time_ns(), dict(walk_tmp())
        for path in [path for path in self._copies if not self._is_unchanged(path, entries.get(path))]:
            with suppress(OSError):
                os.unlink(self._copies.pop(path))
        for path, status in entries.items():
            if stat.S_ISREG(status.st_mode) and path not in self._copies:
                self._copies[path] = f"{ROLLBACK}/{next(self._names)}"
                try:
                    shutil.copyfile(path, self._copies[path])
                except OSError:
                    # A file that cannot be copied is left as it is by a rollback.
                    with suppress(OSError):
                        os.unlink(self._copies.pop(path))
        self._entries, self._copied_ns = entries, now_ns

    def _restore_tmp(self) -> None:
        """Files are rewritten in place, so that one that is open stays the same file."""
        present = dict(walk_tmp())
        for path, status in reversed(present.items()):
            before = self._entries.get(path)
            with suppress(OSError):
                if before is None or stat.S_IFMT(before.st_mode) != stat.S_IFMT(status.st_mode):
                    (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(path)
                elif path in self._copies and status.st_size > before.st_size:
                    os.truncate(path, before.st_size)
        for path, before in self._entries.items():
            with suppress(OSError):
                if stat.S_ISDIR(before.st_mode):
                    os.makedirs(path, exist_ok=True)
                elif path in self._copies and not self._is_unchanged(path, present.get(path)):
                    shutil.copyfile(self._copies[path], path)
                    restore_status(path, before.st_mode, before.st_mtime_ns)

    def _is_unchanged(self, path: str, now: os.stat_result | None) -> bool:
        """A file's times are too coarse to show a write that came just after the last copy."""
        before = self._entries[path]
        is_same = now is not None and (now.st_ino, now.st_ctime_ns) == (before.st_ino, before.st_ctime_ns)
        return is_same and before.st_ctime_ns < self._copied_ns - _CLOCK_STEP_NS


def walk_tmp() -> Iterator[tuple[str, os.stat_result]]:
    """Each folder comes before what it holds."""
    folders = ["/tmp"]
    for folder in folders:
        with suppress(OSError):
            for name in listdir(folder):
                status = os.lstat(path := f"{folder}/{name}")
                yield path, status
                if stat.S_ISDIR(status.st_mode):
                    folders.append(path)


def restore_status(path: str, mode: int, modified_ns: int) -> None:
    os.chmod(path, stat.S_IMODE(mode))
    os.utime(path, ns=(modified_ns, modified_ns))


def _file_positions() -> dict[int, int]:
    positions: dict[int, int] = {}
    for fd in map(int, listdir("/proc/self/fd")):
        with suppress(OSError):
            positions[fd] = os.lseek(fd, 0, os.SEEK_CUR)
    return positions


def _reap(pid: int) -> bool:
    try:
        return os.waitpid(pid, os.WNOHANG)[0] != 0
    except ChildProcessError:
        return True
