"""The filter of a worker's system calls, for x64 and arm64."""

import struct
from errno import EACCES, ENOMEM, ENOSYS, ENOTTY, EOPNOTSUPP, EPERM

_ARCHITECTURES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
# Each call has its number on x64 and on arm64, which lacks the oldest ones.
_Numbers = tuple[int, int | None]

_FORBIDDEN: dict[str, _Numbers] = {
    # Namespaces and mounts.
    "unshare": (272, 97), "setns": (308, 268), "mount": (165, 40), "umount2": (166, 39), "pivot_root": (155, 41),
    "chroot": (161, 51), "open_tree": (428, 428), "move_mount": (429, 429), "fsopen": (430, 430),
    "fsconfig": (431, 431), "fsmount": (432, 432), "fspick": (433, 433), "mount_setattr": (442, 442),
    "name_to_handle_at": (303, 264), "open_by_handle_at": (304, 265),
    # Other processes.
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271), "kcmp": (312, 272),
    "pidfd_getfd": (438, 438), "process_madvise": (440, 440), "move_pages": (279, 239), "migrate_pages": (256, 238),
    # The kernel's own state, and its larger interfaces.
    "bpf": (321, 280), "perf_event_open": (298, 241), "userfaultfd": (323, 282), "io_uring_setup": (425, 425),
    "io_uring_enter": (426, 426), "io_uring_register": (427, 427), "add_key": (248, 217), "request_key": (249, 218),
    "keyctl": (250, 219), "init_module": (175, 105), "finit_module": (313, 273), "delete_module": (176, 106),
    "kexec_load": (246, 104), "kexec_file_load": (320, 294), "reboot": (169, 142), "swapon": (167, 224),
    "swapoff": (168, 225), "acct": (163, 89), "syslog": (103, 116), "quotactl": (179, 60), "quotactl_fd": (443, 443),
    "iopl": (172, None), "ioperm": (173, None), "modify_ldt": (154, None), "uselib": (134, None),
    "personality": (135, 92), "fanotify_init": (300, 262), "vmsplice": (278, 75), "sync": (162, 81),
    "syncfs": (306, 267),
    # What the host could follow or open in a read-write mount.
    "symlink": (88, None), "symlinkat": (266, 36), "mknod": (133, None), "mknodat": (259, 33),
    # A pair of sockets must not gain an address.
    "bind": (49, 200), "connect": (42, 203),
}  # fmt: skip
# Libraries do without these when the kernel seems to lack them.
_ABSENT: dict[str, _Numbers] = {
    # A filter cannot read their arguments.
    "clone3": (435, 435), "openat2": (437, 437),
    # They hold memory that no process shows, or draw on a quota that the host's user shares.
    "memfd_create": (319, 279), "memfd_secret": (447, 447), "shmget": (29, 194), "msgget": (68, 186),
    "semget": (64, 190), "mq_open": (240, 180), "io_setup": (206, 0), "inotify_init": (253, None),
    "inotify_init1": (294, 26),
    # A timer could send the signal that thaws a frozen worker.
    "timer_create": (222, 107),
}  # fmt: skip
# They take up disk faster than it is measured, or where it is not.
_UNSUPPORTED: dict[str, _Numbers] = {
    "fallocate": (285, 47), "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
}  # fmt: skip
_FIRST_UNKNOWN = 451

_LOAD, _AND, _EQUALS, _AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ERRNO, _KILL = 0x7FFF0000, 0x50000, 0x80000000
_ALL_BITS = 0xFFFFFFFF
_NEW_NAMESPACES, _SET_ID, _CREATES, _SHARED_ANONYMOUS = 0x7E020000, 0o6000, 0o20000100, 0x21
_FILE_SIZE_LIMIT, _PARENT_DEATH_SIGNAL, _SIGCONT = 1, 1, 18

# A test is an argument's place, a mask, a value, and whether the masked argument is to equal that value.
_Test = tuple[int, int, int, bool]


def _has(place: int, bits: int) -> _Test:
    return place, bits, 0, False


def _is(place: int, value: int, mask: int = _ALL_BITS) -> _Test:
    return place, mask, value, True


def _is_not(place: int, value: int, mask: int = _ALL_BITS) -> _Test:
    return place, mask, value, False


# A call gives the error when all of its tests hold.
_CONDITIONAL: list[tuple[str, _Numbers, int, list[_Test]]] = [
    ("clone", (56, 220), EPERM, [_has(0, _NEW_NAMESPACES)]),
    # The end of one process must not thaw another.
    ("clone", (56, 220), EPERM, [_is(0, _SIGCONT, 0xFF)]),
    ("prctl", (157, 167), EPERM, [_is(0, _PARENT_DEATH_SIGNAL), _is(1, _SIGCONT)]),
    # A Unix socket could reach a listener in a mount, and so could a pair of datagram sockets.
    ("socket", (41, 198), EACCES, []),
    ("socketpair", (53, 199), EACCES, [_is_not(0, 1)]),
    ("socketpair", (53, 199), EACCES, [_is_not(1, 1, 0xF), _is_not(1, 5, 0xF)]),
    # A larger send buffer is granted in name only, so that a socket's memory stays known.
    ("setsockopt", (54, 208), 0, [_is(1, 1), _is(2, 7)]),
    ("chmod", (90, None), EPERM, [_has(1, _SET_ID)]),
    ("fchmod", (91, 52), EPERM, [_has(1, _SET_ID)]),
    ("fchmodat", (268, 53), EPERM, [_has(2, _SET_ID)]),
    ("creat", (85, None), EPERM, [_has(1, _SET_ID)]),
    ("open", (2, None), EPERM, [_has(1, _CREATES), _has(2, _SET_ID)]),
    ("openat", (257, 56), EPERM, [_has(2, _CREATES), _has(3, _SET_ID)]),
    # Such memory can be held while no process shows it.
    ("mmap", (9, 222), ENOMEM, [_is(3, _SHARED_ANONYMOUS, _SHARED_ANONYMOUS)]),
    # Only the requests of terminals and plain descriptors pass, and none of a file system's.
    ("ioctl", (16, 29), ENOTTY, [_is_not(1, 0x5400, 0xFF00)]),
    # F_SETSIG could thaw a frozen worker, and F_SETLEASE could stall the host when it opens a file.
    ("fcntl", (72, 25), EPERM, [_is(1, 10)]),
    ("fcntl", (72, 25), EPERM, [_is(1, 1024)]),
    # The warden's limits are not the worker's to set, and the size of files is the warden's.
    ("prlimit64", (302, 261), EPERM, [_has(0, _ALL_BITS)]),
    ("prlimit64", (302, 261), EPERM, [_is(1, _FILE_SIZE_LIMIT), _has(2, _ALL_BITS)]),
    ("prlimit64", (302, 261), EPERM, [_is(1, _FILE_SIZE_LIMIT), _has(-2, _ALL_BITS)]),
    ("setrlimit", (160, 164), EPERM, [_is(0, _FILE_SIZE_LIMIT)]),
]


def program(machine: str) -> bytes:
    """Another architecture's calls end the process, and those newer than these tables seem absent."""
    architecture, column = _ARCHITECTURES[machine]
    code = [_step(_LOAD, 4), _step(_EQUALS, architecture, 1), _step(_RETURN, _KILL)]
    code += [_step(_LOAD, 0), _step(_AT_LEAST, _FIRST_UNKNOWN, 0, 1), _step(_RETURN, _ERRNO | ENOSYS)]
    groups = ((_FORBIDDEN, EPERM), (_ABSENT, ENOSYS), (_UNSUPPORTED, EOPNOTSUPP))
    rules = [(name, numbers, error, list[_Test]()) for calls, error in groups for name, numbers in calls.items()]
    for _name, numbers, error, tests in rules + _CONDITIONAL:
        if (number := numbers[column]) is not None:
            code += _rule(number, error, tests)
    return b"".join([*code, _step(_RETURN, _ALLOW)])


def _rule(number: int, error: int, tests: list[_Test]) -> list[bytes]:
    """It leaves the call's number loaded, for the next rule. A negative place means the argument's upper half."""
    body = [_step(_RETURN, _ERRNO | error)]
    for place, mask, value, equal in reversed(tests):
        jumps = (0, len(body)) if equal else (len(body), 0)
        offset = 16 + 8 * abs(place) + 4 * (place < 0)
        body = [_step(_LOAD, offset), _step(_AND, mask), _step(_EQUALS, value, *jumps), *body]
    if tests:
        body.append(_step(_LOAD, 0))
    return [_step(_EQUALS, number, 0, len(body)), *body]


def _step(operation: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, if_true, if_false, value)
