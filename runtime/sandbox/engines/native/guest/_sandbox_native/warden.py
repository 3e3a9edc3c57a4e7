"""The first process of a cell. It stands between the host and the worker, and keeps each call to its limits."""

import os
import select
import signal
import time
from typing import Any, NoReturn

from . import cell, usage
from .disk import DiskMeter
from .link import Link
from .tree import Tree

_TICK_S = 0.005
_REST_FACTOR = 20
"""After a measurement it rests this many times as long, which bounds the share of a core that it takes."""
_LONGEST_MEMORY_REST_S = 0.02
_SNAPSHOT_GRACE_S = 1.0
"""How long a call that is to be stopped may take to make its snapshot."""
_MAX_MESSAGE_BYTES = 4096


class _Ended(Exception):
    def __init__(self, ending: str, detail: str = "", output: bytes = b"") -> None:
        self.ending, self.detail, self.output = ending, detail, output


def serve(host_fd: int, blueprint: cell.Blueprint) -> NoReturn:
    """When this process ends, for whatever reason, the kernel ends every other in the cell."""
    host, is_built = Link(host_fd), False
    try:
        # The first process of a namespace gets only the signals that it handles.
        for handled in (signal.SIGINT, signal.SIGCHLD):
            signal.signal(handled, signal.SIG_DFL)
        null = os.open("/dev/null", os.O_RDWR)
        for fd in (0, 1, 2):
            os.dup2(null, fd)
        os.close(null)
        cell.prepare(blueprint)
        tree = Tree(blueprint, host_fd)
        grants, _ = host.receive()
        cell.furnish(grants["folders"], grants["memoryBytes"], grants["keepsState"])
        is_built = True
        while True:
            order, payload = host.receive()
            # What the host sent to a call that had just ended is dropped.
            if order["kind"] == "begin" and not _Call(host, tree, grants, order, blueprint).run(payload):
                break
    except Exception as error:
        os.set_blocking(host_fd, True)
        host.send({"kind": "failed", "detail": getattr(error, "strerror", None) or str(error)})
        if not is_built:
            # The host could miss the reason if it wrote to a closed connection.
            while os.read(host_fd, 2**16):
                pass
    os._exit(0)


class _Call:
    def __init__(self, host: Link, tree: Tree, grants: Any, order: Any, blueprint: cell.Blueprint) -> None:
        self._host, self._tree, self._grants, self._order = host, tree, grants, order
        self._template_bytes = blueprint.template_bytes
        self._memory_bytes: int = order["memoryBytes"]
        self._has_forked = False
        self._stop_at = float("inf")
        for path in order["screened"]:
            cell.screen(path)
        for path in order["covered"]:
            cell.cover(path)
        self._memory_due = self._disk_due = time.monotonic() + _TICK_S
        self._is_running = False
        self._disk = DiskMeter(grants["folders"], order["disk"], tree.worker, self._check_processes)

    def run(self, request: bytes) -> bool:
        """Gives whether the cell can take another call."""
        host, tree = self._host, self._tree
        os.set_blocking(host.fd, False)
        had_threads = len(usage.entries(tree.worker, "task")) > 1
        tree.thaw(self._disk.largest_file if self._order["task"] == "run" else None)
        # A new worker is not frozen, so its request comes after its limits.
        tree.link.send({"kind": self._order["task"], "keepsState": self._grants["keepsState"]}, request)
        host.send({"kind": "begun"})
        self._is_running = True
        try:
            while True:
                self._step()
        except _Ended as ended:
            end = ended
        tree.halt()
        self._is_running = False
        is_over_disk = self._disk.is_exceeded(self._has_forked, at_end=True)
        if end.ending in ("success", "exception") and is_over_disk:
            end = _Ended("disk")
        captured: dict[str, object] = {}
        for name, stream in tree.streams.items():
            captured[name], captured[f"{name}Truncated"] = stream.take(self._grants["outputBytes"])
        finished = end.ending in ("success", "exception")
        lives = self._grants["keepsState"] and (finished or tree.roll_back())
        disk = {"sharedBytes": self._disk.shared_bytes, "isFull": self._disk.is_full}
        held = usage.held_bytes(tree.worker, self._template_bytes, (*cell.SCRATCH, cell.ROLLBACK)) if lives else 0
        os.set_blocking(host.fd, True)
        report = {"ending": end.ending, "detail": end.detail, "captured": captured, "lives": lives, "disk": disk}
        host.send({"kind": "end", **report, "hadThreads": had_threads, "heldBytes": held}, end.output)
        tree.commit()
        return lives

    def _step(self) -> None:
        host, tree = self._host, self._tree
        self._take_orders()
        # A worker is heard no faster than the host reads.
        sources = [host.fd, tree.worker_exit, *(stream.fd for stream in tree.streams.values())]
        sources += [] if host.outbox else [tree.link.fd]
        readable, _, _ = select.select(sources, [link.fd for link in (host, tree.link) if link.outbox], [], _TICK_S)
        host.flush()
        tree.link.flush()
        for stream in tree.streams.values():
            if stream.fd in readable:
                stream.read(self._grants["outputBytes"])
        if host.fd in readable:
            host.fill()
        if tree.link.fd in readable:
            self._hear_worker()
        elif tree.worker_exit in readable:
            raise _Ended("crash", tree.cause_of_death())
        self._check_processes()
        if (now := time.monotonic()) >= self._disk_due:
            if self._disk.is_exceeded(self._has_forked, at_end=False):
                raise _Ended("disk")
            self._disk_due = now + max(_TICK_S, _REST_FACTOR * (time.monotonic() - now))

    def _take_orders(self) -> None:
        while frame := self._host.take():
            if frame[0]["kind"] == "stop":
                self._stop_at = time.monotonic() + _SNAPSHOT_GRACE_S
            else:
                self._tree.link.send(*frame)
        can_stop = self._tree.snapshot or not self._grants["keepsState"]
        if time.monotonic() >= self._stop_at - (_SNAPSHOT_GRACE_S if can_stop else 0):
            raise _Ended("stopped")

    def _hear_worker(self) -> None:
        tree = self._tree
        tree.link.fill()
        try:
            while frame := tree.link.take(self._grants["frameBytes"], _MAX_MESSAGE_BYTES):
                message, payload = frame
                if message["kind"] in ("function", "piece"):
                    self._host.send({"kind": message["kind"]}, payload)
                elif message["kind"] == "snapshot" and not tree.snapshot and message["pid"] != tree.worker:
                    tree.snapshot = next(pid for pid in usage.processes() if pid == message["pid"])
                elif message["kind"] == "answer" and message["ending"] in ("success", "exception", "memory"):
                    # What a load leaves must fit in the session's own limit too.
                    self._memory_due, self._memory_bytes = 0, self._grants["memoryBytes"]
                    self._check_processes()
                    raise _Ended(message["ending"], output=payload)
                else:
                    raise ValueError
        except (ValueError, LookupError, TypeError, RecursionError, StopIteration):
            raise _Ended("crash", "it spoke out of turn") from None

    def _check_processes(self) -> None:
        if not self._is_running or (now := time.monotonic()) < self._memory_due:
            return
        tree, spent = self._tree, time.process_time()
        tree.reap()
        pids = usage.processes()
        self._has_forked |= len(pids) > (2 if self._grants["keepsState"] else 1)
        if len(pids) > usage.MAX_TASKS or sum(len(usage.entries(pid, "task")) for pid in pids) > usage.MAX_TASKS:
            raise _Ended("crash", f"it had more than {usage.MAX_TASKS} processes and threads")
        if usage.exceeds_memory(pids, tree.snapshot, self._template_bytes, self._memory_bytes):
            raise _Ended("memory")
        rest = _REST_FACTOR * (time.process_time() - spent)
        self._memory_due = now + min(max(_TICK_S, rest), _LONGEST_MEMORY_REST_S)
