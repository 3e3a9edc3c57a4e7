"""Builds a cell: the namespaces and the file system of one REPL session, or of one one-shot call."""

import os
import re
import resource
import stat
from contextlib import suppress
from typing import Any

from . import linux
from .listing import SESSION_FOLDER_PREFIX, real_scandir
from .usage import MAX_TASKS, resident_bytes

ROLLBACK = "/dev/rollback"
SCRATCH = ("/tmp", "/dev/shm")

_NEW_ROOT = "/tmp"
_MAX_DESCRIPTORS = 1024
_TMP_BYTES_FOR_EACH_FILE = 16 * 1024


class Blueprint:
    """What every cell needs, worked out once in the template."""

    def __init__(self, system: list[str], system_call_filter: bytes) -> None:
        self.system = system
        self.system_call_filter = system_call_filter
        self.template_bytes = resident_bytes(os.getpid())
        with open("/proc/sys/kernel/cap_last_cap") as file:
            self.last_capability = int(file.read())
        # On an older kernel this setting is the whole machine's.
        self.has_own_pid_max = [*map(int, re.findall(r"\d+", os.uname().release)[:2])] >= [6, 14]


def prepare(blueprint: Blueprint) -> None:
    """Does all that needs no grants, so that a spare cell has it done."""
    linux.unshare(linux.NEW_MOUNTS | linux.NEW_NETWORK | linux.NEW_IPC)
    linux.mount("proc", "/proc", "")
    if blueprint.has_own_pid_max:
        _write("/proc/sys/kernel/pid_max", str(2 * MAX_TASKS))
    linux.mount("tmpfs", _NEW_ROOT, "mode=755")
    for path in blueprint.system:
        _copy_entry(path, _NEW_ROOT + path)
    # A device can still be written to, but not have its mode changed by a host user who owns it.
    linux.make_read_only(f"{_NEW_ROOT}/dev", recursive=True)
    os.mkdir(f"{_NEW_ROOT}/proc")
    # The rest of /proc describes the host, and its root user could write there with no capability.
    linux.mount("proc", f"{_NEW_ROOT}/proc", "subset=pid")
    linux.make_read_only(f"{_NEW_ROOT}/proc", recursive=False)


def confine_worker(blueprint: Blueprint) -> None:
    """A user namespace of its own gives the worker its own count of processes, and no say over the cell's mounts."""
    user, group = os.getuid(), os.getgid()
    os.setsid()
    _write("/proc/self/oom_score_adj", "1000")
    linux.unshare(linux.NEW_USERS)
    _write("/proc/self/uid_map", f"{user} {user} 1")
    _write("/proc/self/gid_map", f"{group} {group} 1")
    limits = {resource.RLIMIT_NPROC: 2 * MAX_TASKS, resource.RLIMIT_NOFILE: _MAX_DESCRIPTORS, resource.RLIMIT_CORE: 0}
    for kind, most in limits.items():
        allowed = resource.getrlimit(kind)[1]
        limit = most if allowed < 0 else min(most, allowed)
        resource.setrlimit(kind, (limit, limit))
    linux.drop_capabilities(blueprint.last_capability)
    linux.filter_system_calls(blueprint.system_call_filter)


def furnish(folders: list[Any], memory_bytes: int, keeps_state: bool) -> None:
    """Mounts the session's folders, and lets go of everything else that the template can see."""
    room = f"mode=700,size={memory_bytes},nr_inodes={max(memory_bytes // _TMP_BYTES_FOR_EACH_FILE, 10_000)}"
    for path in (*SCRATCH, *([ROLLBACK] if keeps_state else [])):
        os.makedirs(_NEW_ROOT + path, exist_ok=True)
        linux.mount("tmpfs", _NEW_ROOT + path, room)
    for folder in folders:
        source = _open_exactly(folder["source"])
        if source is None:
            raise OSError(f"the folder of {folder['path']} is missing, or has become a link")
        os.makedirs(target := _NEW_ROOT + folder["path"])
        linux.bind(f"/proc/self/fd/{source}", target)
        os.close(source)
        if not folder["writable"]:
            linux.make_read_only(target, recursive=True)
    linux.make_read_only(_NEW_ROOT, recursive=False)
    linux.replace_root(_NEW_ROOT)


def cover(path: str) -> None:
    """Puts something empty over a folder, a pipe or a socket, unless that has been done."""
    if (fd := _open_exactly(path)) is None:
        return
    mode, target = os.fstat(fd).st_mode, f"/proc/self/fd/{fd}"
    # The host may remove it at any moment.
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(mode) and not (stat.S_IMODE(mode) == 0 and os.path.ismount(path)):
            linux.mount("tmpfs", target, "mode=0,size=4k")
            linux.make_read_only(path, recursive=False)
        elif stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            linux.bind("/dev/null", target)
    os.close(fd)


def screen(path: str) -> None:
    """Replaces a read-only folder with one that has its present entries, so that no later session's folder shows."""
    if (fd := _open_exactly(path)) is None:
        return
    original = f"/proc/self/fd/{fd}"
    names = [entry.name for entry in real_scandir(original) if not entry.name.startswith(SESSION_FOLDER_PREFIX)]
    linux.mount("tmpfs", original, "mode=755")
    for name in names:
        try:
            _copy_entry(f"{original}/{name}", f"{path}/{name}")
        except FileNotFoundError:
            pass  # The host has removed it meanwhile.
    linux.make_read_only(path, recursive=True)
    os.close(fd)


def _copy_entry(source: str, target: str) -> None:
    mode = os.lstat(source).st_mode
    os.makedirs(target if stat.S_ISDIR(mode) else os.path.dirname(target), exist_ok=True)
    if stat.S_ISLNK(mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISDIR(mode):
        linux.bind(source, target)
    elif stat.S_ISREG(mode):
        os.mknod(target)
        linux.bind(source, target)


def _open_exactly(path: str) -> int | None:
    """Gives nothing if the path is missing or passes through a link."""
    try:
        fd = os.open(path, os.O_PATH)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if os.readlink(f"/proc/self/fd/{fd}") == path:
        return fd
    os.close(fd)
    return None


def _write(path: str, text: str) -> None:
    fd = os.open(path, os.O_WRONLY)
    os.write(fd, text.encode())
    os.close(fd)
