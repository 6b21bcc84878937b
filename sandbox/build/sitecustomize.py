"""Goes into Pyodide's library, where Python runs it before anything else. It only spares start-up some work."""

import dataclasses
import functools
import gc
import marshal
import zipimport
import zlib
from pathlib import Path

METHODS = Path("/lib/methods.bin")
"""The methods that `dataclasses` writes for the engine's classes, from source text to code, made by first.py."""

compiled = marshal.loads(zlib.decompress(METHODS.read_bytes())) if METHODS.exists() else {}


def exec_compiled(source, *namespaces):
    if source not in compiled:
        compiled[source] = compile(source, "<string>", "exec")
    exec(compiled[source], *namespaces)


# Compiling those methods would take half of the time that importing the engine takes.
dataclasses.exec = exec_compiled
# zipimport unpacks each module twice in a row: once for its file name, and once for its code.
zipimport._get_module_code = functools.lru_cache(maxsize=1)(zipimport._get_module_code)
# Nothing that is imported becomes garbage. The worker turns collection on again.
gc.disable()
