"""Makes SQLite's `now` an error without the clock. Importing `sqlite3` installs it.

SQLite cannot report that the time is unknown. So each connection gets date functions that refuse `now`, which fails
the statement before it stores anything, and that hand every other date to SQLite's own functions.
"""

import _sqlite3
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from . import clock

type _Value = None | int | float | str | bytes

# Where each function takes its date. Left out, the date is the current one.
_DATE_POSITIONS = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}
_KEYWORDS = ("current_date", "current_time", "current_timestamp")
_FACTORY_POSITION = 5

_stock: Any = _sqlite3


class Connection(_stock.Connection):
    __module__ = "sqlite3"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _stock.Connection.__init__(self, *args, **kwargs)
        # A package's base may have imported `sqlite3` before it was known that the session has the clock.
        if clock.granted:
            return
        for name in _KEYWORDS:
            _stock.Connection.create_function(self, name, 0, _refuse)
        for name in _DATE_POSITIONS:
            _stock.Connection.create_function(self, name, -1, _date_function(name), deterministic=True)


def connect(*args: Any, **kwargs: Any) -> Any:
    """Opens a connection to an SQLite database."""
    if len(args) <= _FACTORY_POSITION:
        kwargs.setdefault("factory", Connection)
    return _stock.connect(*args, **kwargs)


def install(module: dict[str, Any]) -> None:
    if not clock.granted:
        module.update(Connection=Connection, connect=connect)


def _refuse() -> None:
    # `sqlite3` replaces the message of a function's exception with one that gives no reason.
    print(f"SQLite was asked for 'now', but {clock.NOT_GRANTED}.", file=sys.stderr)
    raise OSError(clock.NOT_GRANTED)


@cache
def _stock_cursor() -> Any:
    return _stock.connect(":memory:").cursor()


@cache
def _date_function(name: str) -> Callable[..., _Value]:
    position = _DATE_POSITIONS[name]

    @lru_cache(maxsize=2048, typed=True)
    def compute(*args: _Value) -> _Value:
        if len(args) == position or (len(args) > position and _is_now(args[position])):
            _refuse()
        return _stock_cursor().execute(_query(name, len(args)), args).fetchone()[0]

    return compute


@cache
def _query(name: str, count: int) -> str:
    return f"select {name}({','.join('?' * count)})"


def _is_now(value: _Value) -> bool:
    """SQLite reads a blob as text, and text only up to its first NUL."""
    return isinstance(value, (str, bytes)) and value[:4].lower() in ("now", "now\0", b"now", b"now\0")
