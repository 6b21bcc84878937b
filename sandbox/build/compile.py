"""Runs inside Pyodide: turns its standard library, or the engine's wheel, into bytecode.

Compiling modules as they are imported is most of Pyodide's start-up, so the build does it once.
"""

import importlib.util
import marshal
import sys
import zipfile
from pathlib import Path

from compression import zstd

NETWORK = "email ftplib http imaplib mailbox mimetypes netrc poplib smtplib socketserver ssl _ssl wsgiref xmlrpc"
PROCESSES = "multiprocessing pty tty"
TOOLS = (
    "_pyrepl antigravity bdb cProfile compileall doctest modulefinder optparse pdb pickletools profile pstats pyclbr "
    "pydoc tabnanny trace unittest zipapp"
)
FORMATS = "configparser ctypes dbm plistlib shelve sqlite3 tarfile wave xml"
LEFT_OUT = frozenset(f"{NETWORK} {PROCESSES} {TOOLS} {FORMATS}".split())
ENCODINGS = ("__init__", "aliases", "ascii", "cp437", "cp1252", "latin_1", "utf_", "unicode_", "raw_")
BEFORE_PACKS = (
    "_collections_abc _sitebuiltins abc codecs encodings/__init__ encodings/aliases encodings/utf_8 genericpath io os "
    "posixpath site sitecustomize stat"
)
"""What Python imports before sitecustomize.py has made the packs importable."""
HEADER = importlib.util.MAGIC_NUMBER + b"\x01" + bytes(11)
"""Marks bytecode that is never checked against its source."""


def is_wanted(path: str) -> bool:
    package, _, rest = path.removesuffix(".py").partition("/")
    if package == "encodings":
        return rest.startswith(ENCODINGS)
    return path.endswith(".py") and package not in LEFT_OUT


def compile_library(sitecustomize: str, start: str, pack: str) -> None:
    """The standard library, less what no page can use. Pyodide takes the small `start` for all of it."""
    with zipfile.ZipFile(next(path for path in sys.path if path.endswith(".zip"))) as published:
        sources = {path: published.read(path) for path in published.namelist() if is_wanted(path)}
    sources["sitecustomize.py"] = Path(sitecustomize).read_bytes()
    write_compiled({f"{name}.py": sources.pop(f"{name}.py") for name in BEFORE_PACKS.split()}, start)
    files = {f"{path}c": bytecode(path, source) for path, source in sources.items()}
    # With an index of its own, it can be the first pack while pack.py finds out what belongs in the real one.
    Path(pack).write_bytes(zstd.compress(marshal.dumps(files | {"<index>": dict.fromkeys(files, "library")}), 9))


def compile_wheel(wheel: str, output: str) -> None:
    with zipfile.ZipFile(wheel) as built:
        write_compiled({path: built.read(path) for path in built.namelist()}, output)


def write_compiled(files: dict[str, bytes], output: str) -> None:
    with zipfile.ZipFile(output, "w") as archive:
        for path, content in files.items():
            if path.endswith(".py"):
                path, content = f"{path}c", HEADER + bytecode(path, content)
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)


def bytecode(path: str, source: bytes) -> bytes:
    # Pyodide reads its own docstrings as it starts, and the engine's wheel has lost those that it can spare.
    keeps_docstrings = "pyodide" in path or path.startswith("lesson_engine/")
    return marshal.dumps(compile(source, path, "exec", dont_inherit=True, optimize=0 if keeps_docstrings else 2))
