"""Runs inside Pyodide: turns its standard library, or the engine's wheel, into bytecode.

Compiling modules as they are imported is most of Pyodide's start-up, so the build does it once.
"""

import importlib.util
import marshal
import sys
import zipfile
from pathlib import Path

NETWORK = "email ftplib http imaplib mailbox mimetypes netrc poplib smtplib socketserver ssl _ssl wsgiref xmlrpc"
PROCESSES = "multiprocessing pty tty"
TOOLS = (
    "_pyrepl antigravity bdb cProfile compileall doctest modulefinder optparse pdb pickletools profile pstats pyclbr "
    "pydoc tabnanny trace unittest zipapp"
)
FORMATS = "configparser ctypes dbm plistlib shelve sqlite3 tarfile wave xml"
LEFT_OUT = frozenset(f"{NETWORK} {PROCESSES} {TOOLS} {FORMATS}".split())
ENCODINGS = ("__init__", "aliases", "ascii", "cp437", "cp1252", "latin_1", "utf_", "unicode_", "raw_")
HEADER = importlib.util.MAGIC_NUMBER + b"\x01" + bytes(11)
"""Marks bytecode that is never checked against its source."""


def is_wanted(path: str) -> bool:
    package, _, rest = path.removesuffix(".py").partition("/")
    if package == "encodings":
        return rest.startswith(ENCODINGS)
    return path.endswith(".py") and package not in LEFT_OUT


def compile_library(sitecustomize: str, output: str) -> None:
    """The standard library, less what no page can use."""
    with zipfile.ZipFile(next(path for path in sys.path if path.endswith(".zip"))) as published:
        sources = {path: published.read(path) for path in published.namelist() if is_wanted(path)}
    sources["sitecustomize.py"] = Path(sitecustomize).read_bytes()
    write_compiled(sources, output)


def compile_wheel(wheel: str, output: str) -> None:
    with zipfile.ZipFile(wheel) as built:
        write_compiled({path: built.read(path) for path in built.namelist()}, output)


def write_compiled(files: dict[str, bytes], output: str) -> None:
    with zipfile.ZipFile(output, "w") as archive:
        for path, content in files.items():
            if path.endswith(".py"):
                # Pyodide reads its own docstrings as it starts, and `dataclasses` slowly writes any that is missing.
                keeps_docstrings = "pyodide" in path or path.startswith("lesson_engine/")
                code = compile(content, path, "exec", dont_inherit=True, optimize=0 if keeps_docstrings else 2)
                path, content = f"{path}c", HEADER + marshal.dumps(code)
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
