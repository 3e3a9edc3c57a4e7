"""Host functions as Python sees them. The parent binds and checks their arguments."""

from collections.abc import Callable

from .channel import call_function
from .values import Unrepresentable, to_json


class HostFunctionError(RuntimeError):
    """A host function failed, or took too long."""

    __module__ = "builtins"


def host_function(name: str, description: str, max_bytes: int) -> Callable[..., object]:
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
