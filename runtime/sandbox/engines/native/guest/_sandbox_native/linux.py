"""The system calls that Python's library lacks."""

import ctypes
import os
import struct

NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000

_libc = ctypes.CDLL(None, use_errno=True)
# These two have one number on every architecture.
_PIDFD_OPEN, _MOUNT_SETATTR = 434, 442
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}[os.uname().machine]
_NOSUID, _NODEV, _BIND, _RECURSIVE = 2, 4, 0x1000, 0x4000
_READ_ONLY = 1
_AT_CWD, _AT_RECURSIVE, _DETACH = -100, 0x8000, 2
_DROP_BOUND, _SET_SECCOMP, _NO_NEW_PRIVILEGES, _FILTER_MODE = 24, 22, 38, 2
_CAPABILITY_VERSION = 0x20080522


def _word(argument: int | str | bytes | None) -> object:
    if isinstance(argument, str):
        return os.fsencode(argument)
    return ctypes.c_long(argument) if isinstance(argument, int) else argument


def _call(name: str, *args: int | str | bytes | None) -> int:
    result: int = getattr(_libc, name)(*map(_word, args))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def unshare(namespaces: int) -> None:
    _call("unshare", namespaces)


def enter(namespace: int) -> None:
    _call("setns", namespace, 0)


def open_process(pid: int) -> int:
    """Gives a descriptor that becomes readable when the process ends."""
    return _call("syscall", _PIDFD_OPEN, pid, 0)


def mount(kind: str, path: str, options: str) -> None:
    _call("mount", kind, path, kind, _NOSUID | _NODEV, options)


def bind(source: str, path: str) -> None:
    _call("mount", source, path, None, _BIND | _RECURSIVE, None)


def make_read_only(path: str, *, recursive: bool) -> None:
    attributes = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    _call("syscall", _MOUNT_SETATTR, _AT_CWD, path, _AT_RECURSIVE * recursive, attributes, len(attributes))


def replace_root(path: str) -> None:
    """The old root, and every mount in it, leaves the namespace."""
    os.chdir(path)
    _call("syscall", _PIVOT_ROOT, ".", ".")
    _call("umount2", ".", _DETACH)
    os.chdir("/")


def drop_capabilities(last: int) -> None:
    for capability in range(last + 1):
        _call("prctl", _DROP_BOUND, capability, 0, 0, 0)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))


def filter_system_calls(program: bytes) -> None:
    """The filter holds for good, in this process and all that it starts."""
    instructions = ctypes.create_string_buffer(program)
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    _call("prctl", _SET_SECCOMP, _FILTER_MODE, header, 0, 0)


def clear_environment() -> None:
    os.environ.clear()
    _call("clearenv")
