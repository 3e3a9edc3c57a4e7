"""Tracebacks that show the user's lines and none of the sandbox's."""

from traceback import StackSummary, TracebackException

CODE_FILE_PREFIX = "<call "


def describe(error: BaseException) -> str:
    report = TracebackException.from_exception(error)
    # What precedes the user's first frame is the machinery that ran it, the event loop included.
    while report.stack and not report.stack[0].filename.startswith(CODE_FILE_PREFIX):
        del report.stack[0]
    _hide_own_frames(report)
    return "".join(report.format())


def _hide_own_frames(first: TracebackException) -> None:
    reports = [first]
    for report in reports:
        report.stack = StackSummary(frame for frame in report.stack if "/_sandbox" not in frame.filename)
        linked = [report.__cause__, report.__context__, *(getattr(report, "exceptions", None) or [])]
        reports += [other for other in linked if other]
