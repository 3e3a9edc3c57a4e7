"""The process that bubblewrap starts. It imports the packages, and then forks a cell for each byte on its input."""

import gc
import os
import signal
import socket
import sys
from typing import NoReturn

from _sandbox_shared.encoding import decode

from . import comforts, forking, linux, preload, seccomp, warden
from .cell import Blueprint


def serve() -> NoReturn:
    """The arguments are the host's settings, and then the modules that an earlier attempt could not keep."""
    settings = decode(os.fsencode(sys.argv[1]))
    # Whatever the host's own parent left open comes through bubblewrap.
    for fd in preload.open_files():
        os.close(fd)
    comforts.install()
    unfit = preload.import_packages(settings["site"], sys.argv[2:])
    if unfit:
        os.execv(sys.executable, [*sys.orig_argv, unfit])
    comforts.settle()
    blueprint = Blueprint(settings["system"], seccomp.program(os.uname().machine))
    own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
    # Cells are not waited for. The collector leaves frozen objects alone, so their pages stay shared.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.collect()
    gc.freeze()
    forking.plug_holes()
    forking.reuse_large_blocks()
    while os.read(0, 1):
        linux.unshare(linux.NEW_PIDS)
        if forking.bare_fork() == 0:
            os.close(own_pids)
            _become_cell(settings["socket"], blueprint)
        linux.enter(own_pids)
    # This is the first process of its namespace, so every cell ends with it.
    os._exit(0)


def _become_cell(address: str, blueprint: Blueprint) -> NoReturn:
    try:
        preload.reopen_files()
        host = socket.socket(socket.AF_UNIX)
        host.connect(address)
        warden.serve(host.detach(), blueprint)
    finally:
        os._exit(1)
