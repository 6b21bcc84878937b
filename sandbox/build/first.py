"""Runs inside Pyodide: starts the engine once, and keeps what that needed, so that a reader waits for no more."""

import marshal
import sys
import zipfile
import zlib
from pathlib import Path

from sitecustomize import METHODS, compiled

from lesson_engine.browser import bridge

ALWAYS = ("encodings/", "pyodide/", "_pyodide/")
"""Python and Pyodide may ask for these before `later` can answer."""


def write_first(output: str, later: str, sample: str) -> None:
    bridge.warm()
    METHODS.write_bytes(zlib.compress(marshal.dumps(compiled)))
    bridge.call("run", sample)
    needed = {name.replace(".", "/") for name in sys.modules}
    library, engine = (next(path for path in sys.path if path.endswith(ending)) for ending in (".zip", ".whl"))
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as first:
        for whole in map(zipfile.ZipFile, (library, engine)):
            for path in whole.namelist():
                is_data = path.startswith("lesson_engine/") and not path.endswith(".pyc")
                if is_data or path.startswith(ALWAYS) or path.removesuffix(".pyc").removesuffix("/__init__") in needed:
                    first.writestr(zipfile.ZipInfo(path), whole.read(path), zipfile.ZIP_DEFLATED, 9)
        names = sorted({Path(path.partition("/")[0]).stem for path in zipfile.ZipFile(library).namelist()})
        first.writestr(zipfile.ZipInfo("later_names.py"), f"LIBRARY = {names!r}")
        first.writestr(zipfile.ZipInfo("later.py"), later)
