"""Brings the stock base to the state that is saved as a package set's base."""

import gc
import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from random import Random
from time import time_ns
from typing import Any

from . import channel, clock

_FILE_DESCRIPTORS = range(3, 64)

_unseeded: dict[int, Random] = {}
"""The generators that packages made with no seed of their own, by their ids."""


def preload() -> None:
    """Names each module before it imports it, and then again if that leaves nothing wrong.

    It answers only if all went well. Otherwise the parent starts afresh, without the modules that were named once.
    """
    from . import absent_modules

    request = channel.receive()
    absent_modules.install()
    clock.defer()
    sys.path.remove("")
    site.addsitedir(request["folder"])
    sys.path += [f"{os.path.dirname(__file__)}/stand_ins", ""]
    with _noting_generators():
        imported = [_try_import(name) for name in request["modules"]]
    if all(imported):
        gc.collect()
        gc.freeze()
        channel.answer(b"S", b"true")


def reseed() -> None:
    """What was drawn or noted while the base was built would otherwise be the same in every session."""
    for generator in _unseeded.values():
        generator.seed()
    modules: dict[str, Any] = sys.modules
    if "numpy.random" in modules:
        modules["numpy.random"].seed()
    if "tempfile" in modules:
        modules["tempfile"]._name_sequence = None
    if "logging" in modules:
        with suppress(OSError):
            modules["logging"]._startTime = time_ns()


def _try_import(name: str) -> bool:
    _announce(name)
    try:
        import_module(name)
        imported = True
    except Exception:
        imported = False
    # A base is only memory, so a module that keeps more than that is imported by each session.
    if _keeps_files():
        _close_needless_files()
        if _keeps_files():
            raise RuntimeError(f"{name} keeps files")
    if imported:
        _announce(name)
    return imported


def _announce(name: str) -> None:
    sys.stdout.flush()
    os.write(1, f"\n\0{name}\n".encode())


@contextmanager
def _noting_generators() -> Iterator[None]:
    stock = Random.seed

    def seed(self: Random, a: Any = None, version: int = 2) -> None:
        stock(self, a, version)
        if a is None and Random.seed is seed:
            _unseeded[id(self)] = self
        else:
            _unseeded.pop(id(self), None)

    setattr(Random, "seed", seed)
    yield
    setattr(Random, "seed", stock)


def _keeps_files() -> bool:
    return bool(os.listdir("/tmp")) or os.getcwd() != "/tmp" or any(map(_is_open, _FILE_DESCRIPTORS))


def _close_needless_files() -> None:
    """A package that looks up its own version leaves the standard library's archive open, in a cache."""
    with suppress(OSError):
        # matplotlib makes this folder as it loads, and makes it again whenever it has something to put there.
        os.rmdir("/tmp/.matplotlib")
    for name in ("importlib.metadata", "importlib_metadata"):
        if name in sys.modules:
            sys.modules[name].MetadataPathFinder().invalidate_caches()
    gc.collect()


def _is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True
