"""Talks to the worker through descriptors that no file can have."""

from json import JSONDecoder, JSONEncoder
from os import read, write
from typing import Any

_INBOX, _FUNCTION_CALL, _ANSWER = 1000, 1001, 1002

# Bound now, so that code which patches `json` does not break its own session.
_decode = JSONDecoder().decode
_encode = JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def encode(value: object) -> bytes:
    # A lone surrogate becomes its JSON escape.
    return _encode(value).encode("utf-8", "backslashreplace")


def receive() -> Any:
    size = 4096
    parts = [read(_INBOX, size)]
    while len(parts[-1]) == size:
        size *= 4
        parts.append(read(_INBOX, size))
    return _decode(b"".join(parts).decode())


def call_function(message: bytes) -> Any:
    write(_FUNCTION_CALL, message)
    return receive()


def answer(ending: bytes, output: bytes) -> None:
    write(_ANSWER, ending + output)
