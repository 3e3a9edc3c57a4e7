"""The modules of the standard library that every session starts with."""

from importlib import import_module

# Each of these makes every reset or fork a little slower, and its own import free.
_PRELOADED = """
    base64 bisect collections copy csv dataclasses datetime decimal fractions functools glob hashlib heapq itertools
    json math operator pathlib random re statistics string textwrap typing zlib encodings.utf_8_sig encodings.latin_1
""".split()


def import_library() -> None:
    for name in _PRELOADED:
        import_module(name)
