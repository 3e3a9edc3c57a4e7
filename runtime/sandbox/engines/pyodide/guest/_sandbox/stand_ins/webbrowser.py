"""`webbrowser` as on a machine that has no browser. Pyodide's own needs JavaScript."""

from typing import NoReturn


class Error(Exception):
    pass


class BaseBrowser:
    def __init__(self, name: str = "") -> None:
        self.name = name


def register(name: str, klass: object, instance: object = None, *, preferred: bool = False) -> None:
    """No browser could be started, so none is kept."""


def get(using: str | None = None) -> NoReturn:
    raise Error("this sandbox has no browser")


def open(url: str, new: int = 0, autoraise: bool = True) -> bool:
    return False


open_new = open_new_tab = open
