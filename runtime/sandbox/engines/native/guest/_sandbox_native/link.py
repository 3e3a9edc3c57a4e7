"""Frames over a socket: two lengths, a JSON message, and raw bytes."""

import os
import struct
from typing import Any

from _sandbox_shared.encoding import decode, encode

_HEADER = struct.Struct("<II")
_READ_BYTES = 2**16


class Link:
    """On a blocking descriptor `send` and `receive` wait. On any other, `flush` and `fill` do what they can."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.outbox = bytearray()
        self._inbox = bytearray()

    def send(self, message: object, payload: bytes = b"") -> None:
        text = encode(message)
        self.outbox += _HEADER.pack(len(text), len(payload)) + text
        self.outbox += payload
        self.flush()

    def flush(self) -> None:
        try:
            while self.outbox:
                del self.outbox[: os.write(self.fd, self.outbox)]
        except BlockingIOError:
            pass

    def fill(self) -> None:
        data = os.read(self.fd, _READ_BYTES)
        if not data:
            raise EOFError
        self._inbox += data

    def take(self, max_bytes: int = 2**33, max_message_bytes: int = 2**32) -> tuple[Any, bytes] | None:
        """Gives the next frame if it is whole. It raises `ValueError` at one that is too large or is no JSON."""
        if len(self._inbox) < _HEADER.size:
            return None
        text_bytes, raw_bytes = _HEADER.unpack_from(self._inbox)
        if raw_bytes > max_bytes or text_bytes > max_message_bytes:
            raise ValueError("a frame is too large")
        middle = _HEADER.size + text_bytes
        if len(self._inbox) < middle + raw_bytes:
            return None
        text, payload = bytes(self._inbox[_HEADER.size : middle]), bytes(self._inbox[middle : middle + raw_bytes])
        del self._inbox[: middle + raw_bytes]
        return decode(text), payload

    def receive(self) -> tuple[Any, bytes]:
        while (frame := self.take()) is None:
            self.fill()
        return frame
