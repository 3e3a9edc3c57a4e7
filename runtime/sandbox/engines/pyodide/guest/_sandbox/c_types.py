"""What the standard `ctypes` package is built on here, in place of `_ctypes`, which reads and calls any address.

C types can be declared and simple ones hold a value, which is what packages do as they load. An address is only a
number: whatever would follow one, lay out memory or load a library raises `OSError`.
"""

import struct
from operator import index
from typing import Any, NoReturn

__version__ = "1.1.0"
RTLD_LOCAL, RTLD_GLOBAL = 0, 256
FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16
SIZEOF_TIME_T = 8
_memmove_addr = _memset_addr = _string_at_addr = _wstring_at_addr = _memoryview_at_addr = _cast_addr = 0

_INTEGER_CODES = "bBhHiIlLqQ"
# The sizes of the type codes that `struct` does not have.
_SIZES = {"g": 16, "G": 32, "u": 4, "z": 4, "Z": 4, "O": 4}
_ZEROS: dict[str, object] = {"c": b"\0", "u": "\0", "?": False, **dict.fromkeys("zZPO")}


def _refuse(*args: object, **kwargs: object) -> NoReturn:
    raise OSError("ctypes cannot call C or use raw memory in this sandbox")


addressof = alignment = byref = resize = get_errno = set_errno = CField = _refuse


class ArgumentError(Exception):
    pass


class _CType(type):
    def __mul__(cls, length: int) -> type:
        return _CType(f"{cls.__name__}_Array_{length}", (Array,), {"_type_": cls, "_length_": length})

    __rmul__ = __mul__


class _CData(metaclass=_CType):
    # NumPy knows a C type by this.
    __module__ = "_ctypes"
    _type_: Any

    __init__ = from_address = from_buffer = from_buffer_copy = from_param = in_dll = _refuse


class _SimpleCData(_CData):
    def __init__(self, *value: object) -> None:
        self.value = value[0] if value else _ZEROS.get(self._type_, 0)

    @property
    def value(self) -> Any:
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        code: str = self._type_
        if code in _INTEGER_CODES:
            size = sizeof(self)
            value = int.from_bytes((index(value) % 256**size).to_bytes(size), signed=code.islower())
        elif code in "fd?":
            (value,) = struct.unpack(code, struct.pack(code, value))
        elif code in "zZ" and isinstance(value, int):
            value = _refuse() if value else None
        self._value = value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value!r})"


class Array(_CData):
    _length_: int


class Structure(_CData):
    pass


class Union(_CData):
    pass


class _Pointer(_CData):
    contents = property(_refuse)
    __getitem__ = __setitem__ = _refuse

    def __init__(self, *target: object) -> None:
        if target:
            _refuse()


class CFuncPtr(_CData):
    __call__ = _refuse

    def __init__(self, *target: object) -> None:
        """Packages declare their functions and callbacks as they load, so only a call fails."""


def sizeof(item: Any) -> int:
    kind = item if isinstance(item, type) else type(item)
    if issubclass(kind, _SimpleCData):
        return _SIZES.get(item._type_) or struct.calcsize(item._type_)
    if issubclass(kind, Array):
        return item._length_ * sizeof(item._type_)
    return struct.calcsize("P") if issubclass(kind, (_Pointer, CFuncPtr)) else _refuse()


def cast(source: Any, kind: Any) -> Any:
    """SciPy casts the addresses of its own functions as it loads."""
    if not issubclass(kind, _SimpleCData):
        return kind() if issubclass(kind, (_Pointer, CFuncPtr)) else _refuse()
    address = source.value if isinstance(source, _SimpleCData) else source
    return kind(address) if getattr(kind, "_type_") == "P" and isinstance(address, int | None) else _refuse()


def dlopen(name: str | None, mode: int = 0) -> int:
    """`ctypes` opens the interpreter itself as it loads, under no name."""
    if name is not None:
        raise OSError(f"ctypes cannot load {name} or any other library in this sandbox")
    return 0
