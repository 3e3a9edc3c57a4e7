"""Host functions as Python sees them. The parent binds and checks their arguments."""

import builtins
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import count
from types import FunctionType
from typing import Any

from .values import Unrepresentable, to_json

_HINTED_NAMES = 20
_ENVELOPE_BYTES = 64
"""Room for what an exchange puts around its calls."""

_exchange: Callable[[bytes], Any]
_max_bytes = 0
_paths: dict[str, None] = {}
_numbers = count()
_replies: dict[int, Any] = {}
"""By the numbers of their calls. One thread may receive those of another."""


class HostFunctionError(RuntimeError):
    """A host function failed, took too long, or was denied."""

    __module__ = "builtins"


class Namespace:
    """The functions of one server, as attributes."""


def connect(max_bytes: int, exchange: Callable[[bytes], Any]) -> None:
    """`exchange` takes a message to the host, and gives its answer."""
    global _max_bytes, _exchange
    _max_bytes, _exchange = max_bytes, exchange


def define(descriptions: Mapping[str, str]) -> None:
    """Makes each function a builtin, or a member of one if its path has a dot. A function may hide our own two."""
    if descriptions and not _paths:
        setattr(builtins, "gather", gather)
        setattr(builtins, "search_functions", _host_function("search_functions", "Finds functions by a few words."))
    for path, description in descriptions.items():
        if path in _paths:
            continue
        _paths[path] = None
        holder, _, name = path.rpartition(".")
        if holder and not isinstance(getattr(builtins, holder, None), Namespace):
            setattr(builtins, holder, Namespace())
        setattr(getattr(builtins, holder) if holder else builtins, name, _host_function(path, description))


def hint(error: BaseException) -> str:
    is_member = isinstance(error, AttributeError) and isinstance(error.obj, Namespace)
    if not _paths or not (is_member or isinstance(error, NameError)):
        return ""
    if len(_paths) > _HINTED_NAMES:
        return f'There are {len(_paths)} host functions; find one with search_functions("words").\n'
    return f"The host functions are: {', '.join(_paths)}.\n"


def gather(*calls: Any, return_exceptions: bool = False) -> list[object]:
    """Runs calls of host functions at once, and gives their results in order.

    Each call is `functools.partial(function, ...)`. They are given one by one, or as one iterable. Once all have
    ended, the first failure is raised, unless `return_exceptions` puts each in the place of its result.
    Any other callable is called in its turn, and any other value stands for itself.
    """
    is_iterable = len(calls) == 1 and isinstance(calls[0], Iterable) and not isinstance(calls[0], (str, Mapping))
    items: list[Any] = list(calls[0] if is_iterable else calls)
    numbers = {index: next(_numbers) for index, item in enumerate(items) if _path_of(item)}
    _start([_encode(_path_of(items[at]), items[at].args, items[at].keywords, number) for at, number in numbers.items()])
    for number in numbers.values():
        while number not in _replies:
            _replies.update(_exchange(b'{"start":[]}'))
    replies = {index: _replies.pop(number) for index, number in numbers.items()}

    results: list[object] = []
    for index, item in enumerate(items):
        try:
            results.append(_value_of(replies[index]) if index in replies else item() if callable(item) else item)
        except Exception as error:
            if not return_exceptions:
                raise
            results.append(error)
    return results


def _path_of(item: object) -> str:
    """Of the host function that `item` is a partial call of, or else empty."""
    function: Any = getattr(item, "func") if isinstance(item, partial) else None
    return function.__qualname__ if isinstance(function, FunctionType) and function.__code__ is _CALL_CODE else ""


def _start(calls: list[bytes]) -> None:
    batch: list[bytes] = []
    size = 0
    for index, call in enumerate(calls):
        batch.append(call)
        size += len(call) + 1
        is_last = index + 1 == len(calls)
        if is_last or size + len(calls[index + 1]) > _max_bytes - _ENVELOPE_BYTES:
            _replies.update(_exchange(b'{"start":[%b]%b}' % (b",".join(batch), b"" if is_last else b',"waitMs":0')))
            batch, size = [], 0


def _encode(path: str, args: object, kwargs: object, number: int | None = None) -> bytes:
    try:
        if number is None:
            return to_json([path, args, kwargs], _max_bytes, describe_others=False)
        return to_json([number, path, args, kwargs], _max_bytes - _ENVELOPE_BYTES, describe_others=False)
    except Unrepresentable as problem:
        raise TypeError(f"an argument of {path}() {problem}") from None


def _value_of(reply: Any) -> object:
    if "value" in reply:
        return reply["value"]
    raise (TypeError if reply["error"] == "arguments" else HostFunctionError)(reply["message"])


def _host_function(path: str, description: str) -> Callable[..., object]:
    def call(*args: object, **kwargs: object) -> object:
        return _value_of(_exchange(_encode(path, args, kwargs)))

    call.__name__ = path.rpartition(".")[2]
    call.__qualname__ = path
    call.__doc__ = description
    return call


_CALL_CODE = _host_function("", "").__code__
