"""Turns Python values into JSON values, without making any of them silently wrong.

Tuples, sets and other collections are arrays; sets are sorted where they can be. Dataclasses are objects, and
enums are their values. Dates and times are ISO strings. What a JSON number cannot hold is a string: decimals,
fractions, integers beyond 2**53, "NaN" and "Infinity". Bytes are `{"base64": ...}`. Keys that are not strings are
written as strings, unless that would confuse two of them: the mapping is then an array of pairs. A pandas Series is
a mapping from its labels.
"""

from binascii import b2a_base64
from collections import deque
from collections.abc import Iterable, Mapping, MappingView, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from math import isfinite, isnan
from numbers import Integral, Rational
from pathlib import PurePath
from typing import Any, TypeAlias, cast

from .encoding import encode

Json: TypeAlias = "None | bool | int | float | str | list[Json] | dict[str, Json]"

_MAX_DEPTH = 150
_MAX_EXACT_INTEGER = 2**53 - 1
_ONLY_TEXT = frozenset([str])


class Unrepresentable(ValueError):
    """Its text completes the sentence "The value ..."."""


def to_json(value: object, max_bytes: int, *, describe_others: bool) -> bytes:
    """With `describe_others`, a value that has no JSON form becomes its `repr`."""
    converter = _Converter(max_bytes, describe_others)
    encoded = encode(converter.convert(value))
    if len(encoded) > max_bytes:
        raise converter.too_large()
    return encoded


class _Converter:
    def __init__(self, max_bytes: int, describe_others: bool) -> None:
        self._max_bytes = max_bytes
        self._room = max_bytes
        self._describe_others = describe_others
        self._ancestors: set[int] = set()

    def too_large(self) -> Unrepresentable:
        return Unrepresentable(f"is larger than the limit of {self._max_bytes} bytes as JSON")

    def convert(self, value: object) -> Json:
        # Counting as it goes stops a huge value early.
        self._room -= len(value) if isinstance(value, (str, bytes)) else 1
        if self._room < 0:
            raise self.too_large()
        if value is None or isinstance(value, (bool, str)):
            return value
        if isinstance(value, int):
            # Unlike `str`, `Decimal` has no limit on digits.
            return int(value) if abs(value) <= _MAX_EXACT_INTEGER else str(Decimal(value))
        if isinstance(value, float):
            return value if isfinite(value) else "NaN" if isnan(value) else "Infinity" if value > 0 else "-Infinity"
        if id(value) in self._ancestors:
            raise Unrepresentable("contains itself")
        if len(self._ancestors) >= _MAX_DEPTH:
            raise Unrepresentable(f"is nested more than {_MAX_DEPTH} deep")
        self._ancestors.add(id(value))
        converted = self._compound(value)
        self._ancestors.remove(id(value))
        return converted

    def _compound(self, value: Any) -> Json:
        kind = cast("type[object]", type(value))
        # The commonest case comes first, because a test against an abstract class is slow.
        if kind is dict and _ONLY_TEXT.issuperset(map(type, value)):
            self._room -= sum(map(len, value))
            return {key: self.convert(item) for key, item in value.items()}
        if issubclass(kind, (list, tuple, range, deque, MappingView)):
            return [self.convert(item) for item in value]
        if issubclass(kind, Mapping):
            return self._mapping(value)
        if issubclass(kind, Set):
            return [self.convert(item) for item in _sorted_if_possible(value)]
        if issubclass(kind, (date, time)):
            return value.isoformat()
        if kind.__module__.startswith("numpy") and getattr(getattr(value, "dtype", None), "kind", "") in ("m", "M"):
            # As numbers, NumPy's dates and durations would lose their unit.
            return self.convert([*value] if value.ndim else str(value))
        if issubclass(kind, Integral):
            return self.convert(int(value))
        if issubclass(kind, (Decimal, Rational, PurePath)):
            return str(value)
        if issubclass(kind, (bytes, bytearray, memoryview)):
            return {"base64": b2a_base64(value, newline=False).decode()}
        if issubclass(kind, Enum):
            return self.convert(value.value)
        if hasattr(kind, "__dataclass_fields__"):
            from dataclasses import fields

            return {field.name: self.convert(getattr(value, field.name)) for field in fields(value)}
        if hasattr(kind, "tolist") and hasattr(kind, "items"):
            # A pandas Series would lose its labels as a list.
            return self._mapping(value)
        if hasattr(kind, "tolist"):
            return self.convert(value.tolist())
        if self._describe_others:
            return self.convert(repr(value))
        raise Unrepresentable(f"holds an object of type {kind.__name__}, which has no JSON form")

    def _mapping(self, mapping: Mapping[object, object]) -> Json:
        pairs = [(self.convert(key), self.convert(item)) for key, item in mapping.items()]
        if not any(isinstance(key, (list, dict)) for key, _ in pairs):
            named = {key if isinstance(key, str) else encode(key).decode(): item for key, item in pairs}
            if len(named) == len(pairs):
                return named
        return [[key, item] for key, item in pairs]


def _sorted_if_possible(items: Iterable[Any]) -> Iterable[object]:
    try:
        return sorted(items)
    except TypeError:
        return items
