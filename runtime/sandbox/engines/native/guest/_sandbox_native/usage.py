"""Measures the processes of a cell, from its /proc."""

import os
import re
from posix import listdir

MAX_TASKS = 512
"""The most processes and threads that a cell may have."""

_RESIDENT = re.compile(rb"^(?:RssAnon|VmSwap|VmPTE):\s+(\d+)", re.MULTILINE)
_PROPORTIONAL = re.compile(rb"^(?:Pss_Anon|SwapPss):\s+(\d+)", re.MULTILINE)
_PAGE_TABLES = re.compile(rb"^VmPTE:\s+(\d+)", re.MULTILINE)
_WRITTEN = re.compile(rb"^(?:wchar|write_bytes): (\d+)", re.MULTILINE)
_SOCKET_BYTES = 256 * 1024


def processes() -> list[int]:
    """All but the warden."""
    return [int(name) for name in listdir("/proc") if name.isdigit() and name != "1"]


def entries(pid: int, folder: str) -> list[str]:
    try:
        return listdir(f"/proc/{pid}/{folder}")
    except (FileNotFoundError, ProcessLookupError):
        return []


def is_alive(pid: int) -> bool:
    return any(state not in b"ZX" for state in _states(pid))


def is_running(pid: int) -> bool:
    return any(state not in b"TZX" for state in _states(pid))


def resident_bytes(pid: int) -> int:
    return 1024 * _sum(_RESIDENT, pid, "status")


def held_bytes(worker: int, template_bytes: int, folders: tuple[str, ...]) -> int:
    """What a cell keeps in memory between calls: its worker's own pages, and the files in these folders."""
    files = sum((room.f_blocks - room.f_bfree) * room.f_frsize for room in map(os.statvfs, folders))
    return max(resident_bytes(worker) - template_bytes, 0) + files


def written_bytes(pids: list[int]) -> int:
    return sum(_sum(_WRITTEN, pid, "io") for pid in pids)


def exceeds_memory(pids: list[int], snapshot: int | None, template_bytes: int, limit: int) -> bool:
    """Counts what the processes have added to the template. The snapshot is bounded apart from the others."""
    sizes = {pid: resident_bytes(pid) for pid in pids}
    room = limit + template_bytes - _SOCKET_BYTES * max(_read("/proc/1/net/unix").count(b"\n") - 1, 0)
    if max(sizes.values(), default=0) > room:
        return True
    sizes.pop(snapshot or 0, None)
    if sum(sizes.values()) <= room:
        return False
    # Pages that forks share must count once, which is slower to find out.
    for pid, size in sizes.items():
        try:
            room -= 1024 * (_sum(_PROPORTIONAL, pid, "smaps_rollup") + _sum(_PAGE_TABLES, pid, "status"))
        except PermissionError:
            room -= size
        if room < 0:
            return True
    return False


def _states(pid: int) -> list[bytes]:
    """A letter for each of its threads, which is empty for one that has just gone."""
    return [_read(f"/proc/{pid}/task/{task}/stat").rpartition(b") ")[2][:1] for task in entries(pid, "task")]


def _sum(fields: re.Pattern[bytes], pid: int, file: str) -> int:
    """A process whose first thread has ended shows its memory only under another thread."""
    found = fields.findall(_read(f"/proc/{pid}/{file}"))
    for task in [] if found else entries(pid, "task"):
        if found := fields.findall(_read(f"/proc/{pid}/task/{task}/{file}")):
            break
    return sum(map(int, found))


def _read(path: str) -> bytes:
    try:
        fd = os.open(path, os.O_RDONLY)
        try:
            return b"".join(iter(lambda: os.read(fd, 2**14), b""))
        finally:
            os.close(fd)
    except (FileNotFoundError, ProcessLookupError):
        return b""
