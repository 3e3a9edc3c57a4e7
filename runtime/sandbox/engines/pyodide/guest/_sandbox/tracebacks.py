"""Tracebacks that show the user's lines and none of the sandbox's."""

from collections.abc import Sequence
from errno import EPERM
from traceback import StackSummary, TracebackException

from .clock import NOT_GRANTED

CODE_FILE_PREFIX = "<call "


def describe(error: BaseException, functions: Sequence[str], clock: bool) -> str:
    report = TracebackException.from_exception(error)
    # What precedes the user's first frame is the machinery that ran it, the event loop included.
    while report.stack and not report.stack[0].filename.startswith(CODE_FILE_PREFIX):
        del report.stack[0]
    _hide_own_frames(report)
    text = "".join(report.format())
    if isinstance(error, NameError) and functions:
        text += f"The host functions are: {', '.join(functions)}.\n"
    if not clock and isinstance(error, OSError) and error.errno == EPERM and error.filename is None:
        text += f"Note: {NOT_GRANTED}.\n"
    return text


def _hide_own_frames(first: TracebackException) -> None:
    reports = [first]
    for report in reports:
        report.stack = StackSummary(frame for frame in report.stack if "/_sandbox/" not in frame.filename)
        linked = [report.__cause__, report.__context__, *(report.exceptions or [])]
        reports += [other for other in linked if other]
