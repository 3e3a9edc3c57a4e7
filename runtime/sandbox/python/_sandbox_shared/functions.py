"""Host functions as Python sees them. The parent binds and checks their arguments."""

import builtins
from collections.abc import Callable, Collection, Mapping
from typing import Any

from .values import Unrepresentable, to_json


class HostFunctionError(RuntimeError):
    """A host function failed, or took too long."""

    __module__ = "builtins"


def define(descriptions: Mapping[str, str], max_bytes: int, call_function: Callable[[bytes], Any]) -> None:
    """Makes each function a builtin. `call_function` takes a call to the host, and gives its reply."""
    for name, description in descriptions.items():
        setattr(builtins, name, _host_function(name, description, max_bytes, call_function))


def hint(error: BaseException, names: Collection[str]) -> str:
    return f"The host functions are: {', '.join(names)}.\n" if isinstance(error, NameError) and names else ""


def _host_function(
    name: str, description: str, max_bytes: int, call_function: Callable[[bytes], Any]
) -> Callable[..., object]:
    def call(*args: object, **kwargs: object) -> object:
        try:
            message = to_json([name, args, kwargs], max_bytes, describe_others=False)
        except Unrepresentable as problem:
            raise TypeError(f"an argument of {name}() {problem}") from None
        reply = call_function(message)
        if "value" in reply:
            return reply["value"]
        raise (TypeError if reply["error"] == "arguments" else HostFunctionError)(reply["message"])

    call.__name__ = call.__qualname__ = name
    call.__doc__ = description
    return call
