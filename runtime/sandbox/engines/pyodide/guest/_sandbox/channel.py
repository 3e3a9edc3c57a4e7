"""Talks to the worker through descriptors that no file can have."""

from os import read, write
from typing import Any

from _sandbox_shared.encoding import decode

_INBOX, _FUNCTION_CALL, _ANSWER = 1000, 1001, 1002


def receive() -> Any:
    size = 4096
    parts = [read(_INBOX, size)]
    while len(parts[-1]) == size:
        size *= 4
        parts.append(read(_INBOX, size))
    return decode(b"".join(parts))


def call_function(message: bytes) -> Any:
    write(_FUNCTION_CALL, message)
    return receive()


def answer(ending: bytes, output: bytes) -> None:
    write(_ANSWER, ending + output)
