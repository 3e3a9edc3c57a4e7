"""Writes the sandbox's standard library: Pyodide's, compiled ahead of time and without its JavaScript bridge."""

import marshal
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_LIBRARY = "python314.zip"
_LEFT_OUT = ("pyodide/", "_pyodide/", "ctypes/macholib/", "webbrowser.py", "antigravity.py")
# Each line runs when its module is first imported, so that the base need not hold the module.
_APPENDED = {
    "asyncio/__init__.py": b"\n__import__('_sandbox.event_loop').event_loop.install()\n",
    "concurrent/futures/thread.py": b"\n__import__('_sandbox.thread_pool').thread_pool.install()\n",
    "ctypes/__init__.py": b"\nfrom _ctypes import cast\ndel c_char_p.__repr__, c_wchar_p.__repr__\n",
    "socket.py": b"\n__import__('_sandbox.network').network.install(globals())\n",
    "sqlite3/dbapi2.py": b"\n__import__('_sandbox.sql_clock').sql_clock.install(globals())\n",
    "zoneinfo/__init__.py": b"\n__import__('sys').path.append('/lib/tzdata.zip')\n",
}
_PREPENDED = {
    "ctypes/__init__.py": b"__import__('sys').modules['_ctypes'] = __import__('_sandbox.c_types').c_types\n",
}
_UNCHECKED_HASH_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def build() -> None:
    with ZipFile(f"/out/{_LIBRARY}", "w") as archive:
        for path, content in _with_bytecode(_sources()):
            archive.writestr(ZipInfo(path), content, ZIP_DEFLATED)


def _sources() -> Iterator[tuple[str, bytes]]:
    with ZipFile(f"/lib/{_LIBRARY}") as stock:
        for name in stock.namelist():
            if not name.endswith("/") and not name.startswith(_LEFT_OUT):
                # Only a sandbox with packages has the stand-ins on its path.
                path = f"_sandbox/stand_ins/{name}" if name.startswith("ctypes/") else name
                yield path, _PREPENDED.get(name, b"") + stock.read(name) + _APPENDED.get(name, b"")
    guest = Path(__file__).parent
    for path in sorted(guest.glob("_sandbox*/**/*.py")):
        yield str(path.relative_to(guest)), path.read_bytes()


def _with_bytecode(files: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    for name, content in files:
        yield name, content
        if name.endswith(".py"):
            code = compile(content, f"/lib/{_LIBRARY}/{name}", "exec", dont_inherit=True)
            yield f"{name}c", _UNCHECKED_HASH_HEADER + marshal.dumps(code)
