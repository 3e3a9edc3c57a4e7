"""Gives matplotlib somewhere to show a figure: a file in the folder of artifacts, if the code may write there."""

import os
import sys
from functools import wraps
from io import BytesIO
from itertools import count
from typing import Any

_PYPLOT = "matplotlib.pyplot"

folder: str | None = None
"""Where figures go. Without it, showing a figure only closes it."""

_pyplot: Any = None
_saved_by_code: list[Any] = []
"""The figures on which this call has used `savefig`."""


def install() -> None:
    """Adapts pyplot now if it has been imported, and otherwise as soon as it is."""
    if _PYPLOT in sys.modules:
        _adapt(sys.modules[_PYPLOT])
    else:
        sys.meta_path.insert(0, _PyplotFinder())


def save_left_open() -> str:
    """Ends a call. It gives a line for each figure that cannot be drawn."""
    report = ""
    for figure in _open_figures() if _pyplot and folder else []:
        try:
            if figure not in _saved_by_code:
                _save(figure)
        except Exception as error:
            report += f"A figure that was left open could not be saved: {type(error).__name__}: {error}\n"
        _settle(figure)
    _saved_by_code.clear()
    return report


def settle_restored() -> None:
    """A figure that is unpickled seems to have changed, though its own call has dealt with it."""
    for figure in _open_figures() if _pyplot else []:
        _settle(figure)


class _PyplotFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name != _PYPLOT:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, sys.modules["matplotlib"].__path__)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: Any) -> None:
            execute(module)
            _adapt(module)

        spec.loader.exec_module = execute_and_adapt
        return spec


def _adapt(pyplot: Any) -> None:
    """The functions themselves are replaced, because code often chooses a backend of its own."""
    global _pyplot
    _pyplot = pyplot
    pyplot.switch_backend("agg")
    savefig = pyplot.Figure.savefig

    @wraps(savefig)
    def save_and_note(figure: Any, *args: object, **kwargs: object) -> None:
        savefig(figure, *args, **kwargs)
        if folder:
            _saved_by_code.append(figure)

    @wraps(pyplot.show)
    def show_all(*args: object, **kwargs: object) -> None:
        for figure in _open_figures():
            try:
                _save(figure)
            finally:
                pyplot.close(figure)

    @wraps(pyplot.Figure.show)
    def show_one(figure: Any, warn: bool = True) -> None:
        _save(figure)

    pyplot.Figure.savefig, pyplot.Figure.show, pyplot.show = save_and_note, show_one, show_all


def _open_figures() -> list[Any]:
    """`pyplot.figure(number)` would change which figure is the current one."""
    modules: dict[str, Any] = sys.modules
    managers = modules["matplotlib._pylab_helpers"].Gcf.get_all_fig_managers()
    return [manager.canvas.figure for manager in sorted(managers, key=lambda manager: manager.num)]


def _save(figure: Any) -> None:
    """A figure with nothing in it is left out, and so is one that has not changed since it was dealt with."""
    is_empty = len(figure.get_children()) <= 1
    if not folder or is_empty or (getattr(figure, "_sandbox_settled", False) and not figure.stale):
        return
    image = BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight")
    _saved_by_code.pop()
    paths = (f"{folder}/figure-{number}.png" for number in count(1))
    with open(next(path for path in paths if not os.path.lexists(path)), "wb") as file:
        file.write(image.getbuffer())
    _settle(figure)


def _settle(figure: Any) -> None:
    """matplotlib sets `stale` again when anything in the figure changes."""
    figure._sandbox_settled, figure.stale = True, False
