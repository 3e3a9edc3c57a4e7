"""Sleeping, and the date. The worker withholds the real time; this makes that an error and not a wrong answer."""

import gc
import sys
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, tzinfo
from importlib import import_module
from math import ceil
from operator import index
from select import poll
from typing import Any

NOT_GRANTED = "this sandbox has no clock, so the current date and time are unknown"
_FIXED_EPOCH = 946_684_800
# These modules, and those inside them, read the time only to stamp what they write or to pace themselves. No answer
# depends on it, so they get the fixed epoch and go on working.
_STAMPING_MODULES = tuple(
    f"{name}."
    for name in """
        gzip http.cookiejar logging tarfile uuid zipfile
        fpdf matplotlib.backends odf.opendocument openpyxl pygal.svg reportlab.lib.utils requests.sessions
        sqlalchemy.pool tqdm xlsxwriter
    """.split()
)
_LONGEST_POLL_MS = 2**31 - 1
# The realm sends this when a package's compiled code, such as NumPy's `datetime64("now")`, has read the date.
_DATE_SIGNAL = 64

granted = False
"""It is false until a session that has the clock begins."""
_withheld = False
"""It is false until a session that has no clock begins."""


def install() -> None:
    """Makes the changes that every session needs, with the clock or without."""
    _replace("sleep", _sleep)
    _guard_today()
    import_module("_signal").signal(_DATE_SIGNAL, _on_date_signal)


def defer() -> None:
    """For a package's base. A package may keep a clock function, so each decides what it does when it is called."""
    for name, replacement in _WITHOUT_CLOCK.items():
        _replace(name, _by_grant(getattr(time, name), replacement))
    members = _members_of(datetime)
    for name, replacement in (("now", _now), ("utcnow", _utcnow)):
        members[name] = classmethod(_by_grant(members[name], replacement))
    sys._clear_internal_caches()  # pyright: ignore


def withhold() -> None:
    global _withheld
    _withheld = True
    for name, replacement in _WITHOUT_CLOCK.items():
        _replace(name, replacement)


def _replace(name: str, function: Callable[..., object]) -> None:
    # Like a builtin, a static method does not bind when a class holds it.
    setattr(time, name, staticmethod(function))


def _by_grant(stock: Callable[..., object], replacement: Callable[..., object]) -> Callable[..., object]:
    def read_clock(*args: object, **kwargs: object) -> object:
        return (stock if granted else replacement)(*args, **kwargs)

    return read_clock


def _now(cls: type[datetime], tz: tzinfo | None = None) -> datetime:
    return cls.fromtimestamp(_epoch_for_stamps(), tz)


def _utcnow(cls: type[datetime]) -> datetime:
    return _now(cls, UTC).replace(tzinfo=None)


def _on_date_signal(_number: int, _frame: object) -> None:
    _epoch_for_stamps()


def _sleep(seconds: float, /) -> None:
    """Waits in the worker, where Emscripten's own sleep would spin."""
    if not isinstance(seconds, float) and not hasattr(seconds, "__index__"):
        raise TypeError(f"'{type(seconds).__name__}' object cannot be interpreted as an integer or float")
    milliseconds = ceil((seconds if isinstance(seconds, float) else index(seconds)) * 1000)
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    poll().poll(min(milliseconds, _LONGEST_POLL_MS))


def _epoch_for_stamps() -> int:
    depth = 1
    while (caller := sys._getframemodulename(depth)) == __name__:  # pyright: ignore[reportPrivateUsage]
        depth += 1
    if _withheld:
        allowed = f"{caller}.".startswith(_STAMPING_MODULES) or _importing_a_package()
    else:
        # A base also serves sessions that have the clock, and only the time that `logging` notes is put right for them.
        allowed = caller == "logging"
    if not allowed:
        raise OSError(NOT_GRANTED)
    return _FIXED_EPOCH


def _importing_a_package() -> bool:
    """Some packages, such as dateutil, note the time as they load, and could not be used at all otherwise."""
    frame = sys._getframe()  # pyright: ignore[reportPrivateUsage]
    while frame := frame.f_back:
        if frame.f_code.co_name == "<module>":
            return frame.f_code.co_filename.startswith("/lib/site-packages/")
    return False


def _needing_a_time(function: Callable[..., object], position: int) -> Callable[..., object]:
    """For a function that reads the clock when its argument at `position` is left out."""

    def guarded(*args: object) -> object:
        if len(args) <= position or args[position] is None:
            _epoch_for_stamps()
        return function(*args)

    return guarded


def _guard_today() -> None:
    """`date.today` reads C's `time`, which cannot fail."""

    def today(cls: type[date]) -> date:
        return cls.fromtimestamp(time.time())

    _members_of(date)["today"] = classmethod(today)
    sys._clear_internal_caches()  # pyright: ignore


def _members_of(immutable: type) -> dict[str, Any]:
    """The class's own dict. Python's caches must be cleared after a change to it."""
    return gc.get_referents(immutable.__dict__)[0]


_WITHOUT_CLOCK: dict[str, Callable[..., object]] = {
    "time": lambda: float(_epoch_for_stamps()),
    "time_ns": lambda: _epoch_for_stamps() * 10**9,
    "strftime": _needing_a_time(time.strftime, 1),
    **{name: _needing_a_time(getattr(time, name), 0) for name in ("localtime", "gmtime", "ctime", "asctime")},
}
