"""Where bubblewrap enters the engine's Python."""

from . import listing


def main() -> None:
    # `pathlib` and `glob` keep the functions of `os` that they find when they are imported.
    listing.install()
    from . import template

    template.serve()
