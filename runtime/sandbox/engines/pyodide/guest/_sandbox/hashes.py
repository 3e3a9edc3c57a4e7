"""The parts of `hashlib` that CPython takes from OpenSSL, which this interpreter lacks."""

import hashlib
import os
import re
from collections.abc import Buffer, Callable
from operator import index
from typing import Any

# The realm mixes a buffer that is read from this descriptor. Its `scrypt.ts` gives the layout.
_SCRYPT_MIXER = 1003
_SCRYPT_HEADER_BYTES = 8
_DEFAULT_SCRYPT_MEMORY = 32 * 2**20
_LARGEST_INT = 2**31 - 1

_new_by_exact_name = hashlib.new
_EXACT_NAMES = {name.replace("_", ""): name for name in hashlib.algorithms_guaranteed} | {
    "blake2b512": "blake2b",
    "blake2s256": "blake2s",
}


def install() -> None:
    members: Any = vars(hashlib)
    for function in (new, pbkdf2_hmac, scrypt):
        function.__module__ = "hashlib"
        members[function.__name__] = function
    members["__all__"] += ("pbkdf2_hmac",)


def new(name: str, *args: Any, **kwargs: Any) -> Any:
    """Returns a new hash object. The name may have any of OpenSSL's spellings, such as "SHA-256"."""
    if name not in hashlib.algorithms_guaranteed:
        name = _EXACT_NAMES.get(re.sub(r"(?<=^sha)2-|[-_]", "", str.lower(name)), name)
    return _new_by_exact_name(name, *args, **kwargs)


def pbkdf2_hmac(hash_name: str, password: Buffer, salt: Buffer, iterations: int, dklen: int | None = None) -> bytes:
    """Derives a key from a password with PBKDF2 (RFC 8018), using HMAC."""
    sign = _signer(hash_name, bytes(memoryview(password)))
    salt = bytes(memoryview(salt))
    size = len(sign(b""))
    length = size if dklen is None else index(dklen)
    if index(iterations) < 1:
        raise ValueError("iteration value must be greater than 0.")
    if length < 1:
        raise ValueError("key length must be greater than 0.")
    key = bytearray()
    number_of = int.from_bytes
    while len(key) < length:
        signature = sign(salt + (len(key) // size + 1).to_bytes(4))
        block = number_of(signature)
        for _ in range(iterations - 1):
            signature = sign(signature)
            block ^= number_of(signature)
        key += block.to_bytes(size)
    return bytes(key[:length])


def scrypt(password: Buffer, *, salt: Buffer, n: int, r: int, p: int, maxmem: int = 0, dklen: int = 64) -> bytes:
    """Derives a key from a password with scrypt (RFC 7914)."""
    n, r, p = index(n), index(r), index(p)
    if n < 2 or n & (n - 1):
        raise ValueError("n must be a power of 2.")
    if not 0 <= maxmem <= _LARGEST_INT:
        raise ValueError(f"maxmem must be positive and smaller than {_LARGEST_INT}")
    if not 0 < dklen <= _LARGEST_INT:
        raise ValueError(f"dklen must be greater than 0 and smaller than {_LARGEST_INT}")
    if r < 1 or p < 1 or n.bit_length() > 16 * r:
        raise ValueError("Invalid parameter combination for n, r, p, maxmem.")
    size = 128 * r
    if size * (n + 2 + p) > (maxmem or _DEFAULT_SCRYPT_MEMORY):
        raise ValueError(f"memory limit exceeded: these parameters need maxmem={size * (n + 2 + p)}")

    blocks = bytearray(pbkdf2_hmac("sha256", password, salt, 1, p * size))
    work = bytearray(_SCRYPT_HEADER_BYTES + (n + 2) * size)
    work[:_SCRYPT_HEADER_BYTES] = n.to_bytes(4, "little") + r.to_bytes(4, "little")
    mixed = slice(_SCRYPT_HEADER_BYTES, _SCRYPT_HEADER_BYTES + size)
    for start in range(0, len(blocks), size):
        work[mixed] = blocks[start : start + size]
        os.readv(_SCRYPT_MIXER, [work])
        blocks[start : start + size] = work[mixed]
    return pbkdf2_hmac("sha256", password, blocks, 1, dklen)


def _signer(hash_name: str, key: bytes) -> Callable[[bytes], bytes]:
    """HMAC under one key, which is hashed only once."""
    inner, outer = new(hash_name), new(hash_name)
    if len(key) > inner.block_size:
        key = new(hash_name, key).digest()
    key = key.ljust(inner.block_size, b"\0")
    inner.update(bytes(byte ^ 0x36 for byte in key))
    outer.update(bytes(byte ^ 0x5C for byte in key))

    def sign(message: bytes) -> bytes:
        first, second = inner.copy(), outer.copy()
        first.update(message)
        second.update(first.digest())
        return second.digest()

    return sign
