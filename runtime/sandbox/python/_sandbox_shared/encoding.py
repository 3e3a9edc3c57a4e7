"""JSON as it passes between Python and the host."""

from json import JSONDecoder, JSONEncoder
from typing import Any

# Bound now, so that code which patches `json` does not break its own session.
_decode = JSONDecoder().decode
_encode = JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def encode(value: object) -> bytes:
    # A lone surrogate becomes its JSON escape.
    return _encode(value).encode("utf-8", "backslashreplace")


def decode(text: bytes) -> Any:
    return _decode(text.decode())
