"""The processes of a cell, as its warden starts, freezes and ends them."""

import os
import resource
import signal
import socket
import time
from codecs import getincrementaldecoder
from contextlib import suppress

from . import cell, linux, usage, worker
from .link import Link
from .snapshot import REVIVE

_PAUSE_S = 0.0002


class Stream:
    """The code's stdout or stderr. What passes the limit is read and dropped, so that the code never waits."""

    def __init__(self) -> None:
        self.fd, self.worker_fd = os.pipe()
        os.set_blocking(self.fd, False)
        self._kept = bytearray()

    def read(self, limit: int) -> None:
        with suppress(BlockingIOError):
            self._kept += os.read(self.fd, 2**20)[: max(limit + 1 - len(self._kept), 0)]

    def take(self, limit: int) -> tuple[str, bool]:
        """Gives the text, and whether it was cut. A character that the limit cuts in two is left out."""
        self.read(limit)
        kept, self._kept = self._kept, bytearray()
        is_cut = len(kept) > limit
        return getincrementaldecoder("utf-8")("replace").decode(kept[:limit], not is_cut), is_cut


class Tree:
    def __init__(self, blueprint: cell.Blueprint, host_fd: int) -> None:
        self.snapshot: int | None = None
        """A fork of the worker from before the running call."""
        self.streams = {"stdout": Stream(), "stderr": Stream()}
        own_end, self._worker_end = (end.detach() for end in socket.socketpair())
        self.worker = os.fork()
        if self.worker == 0:
            for number, stream in enumerate(self.streams.values(), start=1):
                os.dup2(stream.worker_fd, number)
                os.close(stream.worker_fd)
                os.close(stream.fd)
            os.close(host_fd)
            os.close(own_end)
            worker.serve(self._worker_end, blueprint)
        self.worker_exit = linux.open_process(self.worker)
        self.link = Link(own_end)
        message, _ = self.link.receive()
        if message["kind"] != "confined":
            raise OSError(message["detail"])
        os.set_blocking(own_end, False)
        self._is_revived = False
        self._status = 0

    def thaw(self, largest_file: int | None) -> None:
        most = resource.prlimit(self.worker, resource.RLIMIT_FSIZE)[1]
        allowed = most if largest_file is None or 0 <= most < largest_file else largest_file
        resource.prlimit(self.worker, resource.RLIMIT_FSIZE, (allowed, most))
        if self._is_revived:
            os.kill(self.worker, REVIVE)
        self._is_revived = False
        os.kill(self.worker, signal.SIGCONT)

    def halt(self) -> None:
        """Freezes the worker and the snapshot, and ends every other process. Nothing runs once this has returned."""
        was_quiet = len(usage.processes()) <= 1 + bool(self.snapshot)
        while True:
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGSTOP)
            pids = usage.processes()
            others = [pid for pid in pids if pid not in (self.worker, self.snapshot) and usage.is_alive(pid)]
            for pid in others:
                _kill(pid)
            # The end of a process can thaw its group, so a round counts only if none ended in it or just before.
            if was_quiet and not others and not any(map(usage.is_running, pids)):
                return
            was_quiet = not others
            time.sleep(_PAUSE_S)

    def commit(self) -> None:
        if self.snapshot:
            _kill(self.snapshot)
        self.snapshot = None

    def roll_back(self) -> bool:
        """Makes the snapshot the worker, if it still lives. The old worker is ended."""
        snapshot, self.snapshot = self.snapshot, None
        if not snapshot or not usage.is_alive(snapshot):
            return False
        os.close(self.worker_exit)
        self.worker, self.worker_exit, self._is_revived = snapshot, linux.open_process(snapshot), True
        self.halt()
        # Either side may have left part of a frame.
        for fd in (self.link.fd, self._worker_end):
            with socket.socket(fileno=os.dup(fd)) as end, suppress(BlockingIOError):
                while end.recv(2**20, socket.MSG_DONTWAIT):
                    pass
        self.link = Link(self.link.fd)
        return True

    def reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.worker:
                    self._status = os.waitstatus_to_exitcode(ended[1])

    def cause_of_death(self) -> str:
        self.reap()
        if self._status >= 0:
            return f"it exited with code {self._status}"
        return f"it was ended by a signal ({signal.strsignal(-self._status)})"


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
