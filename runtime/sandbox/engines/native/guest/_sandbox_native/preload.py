"""Imports the packages into the template, so that no call pays for that."""

import io
import os
import re
import stat
import sys
from importlib import import_module
from typing import Any

from _sandbox_shared.preloaded import import_library

_TOP_LEVEL = re.compile(r"(?!(?:tests?|pylab)\b)([A-Za-z]\w*)(?:\.py|\..*so)?")
# Arrow's allocator would start a thread.
_WHILE_IMPORTING = {"JE_ARROW_MALLOC_CONF": "background_thread:false", "MPLCONFIGDIR": "/tmp"}


def import_packages(site: str | None, left_out: list[str]) -> str | None:
    """Stops at a module that has spoilt this process for forking, and gives its name."""
    import_library()
    os.environ.update(_WHILE_IMPORTING)
    for name in _top_level_names(site) if site else []:
        if name in left_out:
            continue
        try:
            import_module(name)
            _warm(name)
        except BaseException:
            # The call that wants the module imports it again, and sees the reason.
            return name
        if not _can_be_forked():
            return name
    return None


def open_files() -> list[int]:
    return [fd for fd in map(int, os.listdir("/proc/self/fd")) if fd > 2 and os.path.lexists(f"/proc/self/fd/{fd}")]


def reopen_files() -> None:
    """A file that a package keeps open would otherwise have one position for every session."""
    for fd in open_files():
        own = os.open(f"/proc/self/fd/{fd}", os.O_RDONLY)
        os.lseek(own, os.lseek(fd, 0, os.SEEK_CUR), os.SEEK_SET)
        os.dup2(own, fd, inheritable=False)
        os.close(own)


def _top_level_names(site: str) -> list[str]:
    entries = [entry for entry in os.scandir(site) if entry.is_file() or os.path.exists(f"{entry.path}/__init__.py")]
    return sorted({match[1] for entry in entries if (match := _TOP_LEVEL.fullmatch(entry.name))})


def _warm(name: str) -> None:
    """These load much of themselves on first use."""
    module: Any = sys.modules[name]
    if name == "numpy":
        import_module("numpy.random")
    elif name == "pandas":
        table = module.read_csv(io.StringIO("a,b\nx,1.5\n"))
        table.groupby("a")["b"].sum().to_dict()
        table.to_string()
    elif name == "matplotlib":
        pyplot: Any = import_module("matplotlib.pyplot")
        pyplot.plot([0, 1])
        pyplot.savefig(io.BytesIO(), format="png")
        pyplot.close("all")
        # Each worker would otherwise empty this cache for itself.
        getattr(getattr(module.font_manager, "_get_font", None), "cache_clear", tuple)()


def _can_be_forked() -> bool:
    """A fork loses threads, and would share a pipe, a temporary file or shared memory among sessions."""
    # BLAS ends its threads before a fork, and starts them again when it needs them.
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
    with open("/proc/self/maps") as maps:
        shares_memory = any(re.match(r"\S+ .w.s|\S+ ...s .*( /tmp/|\(deleted\))", line) for line in maps)
    return len(os.listdir("/proc/self/task")) == 1 and not shares_memory and all(map(_is_constant, open_files()))


def _is_constant(fd: int) -> bool:
    return stat.S_ISREG(os.fstat(fd).st_mode) and bool(os.fstatvfs(fd).f_flag & os.ST_RDONLY)
