"""Says why no host can be found, where C says only "Non-recoverable error". Importing `socket` installs it."""

from functools import wraps
from typing import Any


def install(socket: dict[str, Any]) -> None:
    stock, gaierror = socket["getaddrinfo"], socket["gaierror"]

    @wraps(stock)
    def getaddrinfo(*args: object, **kwargs: object) -> object:
        try:
            return stock(*args, **kwargs)
        except gaierror as error:
            raise gaierror(error.errno, "this sandbox has no network") from None

    socket["getaddrinfo"] = getaddrinfo
