"""Python runs this before anything else in the page. It imports modules from packs, and spares start-up some work.

A pack maps paths to bytecode, and is compressed as a whole, which halves what a zip file would weigh. pack.py makes
them. Only the first is there at the start, and it says which of the others holds each path.
"""

import gc
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec

import _zstd

INDEX, METHODS = "<index>", "<methods>"

methods = {}
"""What `dataclasses` writes for the engine's classes, from source text to code."""


class Packs:
    """Both a finder and a loader. The worker sets `fetch`, which puts a pack that is not there yet into /lib."""

    def __init__(self):
        self.files, self.fetch = {}, None
        self.unpack("first")
        self.index = self.files[INDEX]

    def unpack(self, name):
        place = f"/lib/{name}.pack"
        if not os.path.exists(place):
            self.fetch(name)
        with open(place, "rb") as pack:
            self.files |= marshal.loads(_zstd.ZstdDecompressor().decompress(pack.read()))
        methods.update(self.files.pop(METHODS, {}))

    def get_data(self, path):
        if path not in self.files:
            self.unpack(self.index[path])
        return self.files[path]

    def find_spec(self, name, *_):
        stem = name.replace(".", "/")
        for path, is_package in ((f"{stem}/__init__.pyc", True), (f"{stem}.pyc", False)):
            if path in self.index:
                spec = ModuleSpec(name, self, origin=path, is_package=is_package)
                spec.has_location = True
                return spec
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec(marshal.loads(self.get_data(module.__spec__.origin)), vars(module))


def exec_method(source, *namespaces):
    if source not in methods:
        methods[source] = compile(source, "<string>", "exec")
    exec(methods[source], *namespaces)


class Nowhere:
    """The folder of installed packages. Pyodide asks only for its name."""

    def __str__(self):
        return "/nowhere"


def stand_in(name, **contents):
    sys.modules[name] = module = type(sys)(name)
    vars(module).update(contents)


def event_loop():
    """Pyodide asks for it only if a snippet gets a promise from JavaScript."""
    if "WebLoop" not in vars(sys.modules["pyodide.webloop"]):
        del sys.modules["pyodide.webloop"]
        __import__("pyodide.webloop").webloop._initialize_event_loop()
    return sys.modules["asyncio"].get_event_loop()


def started(fetch):
    """Pyodide is up. A snippet that imports asyncio gets the real one."""
    del sys.modules["asyncio"]
    packs.fetch = fetch


# Nothing that is imported becomes garbage. The engine turns collection on again.
gc.disable()

packs = Packs()
sys.meta_path.insert(-1, packs)  # After the built-in modules, and before the search of sys.path.

# Pyodide imports an event loop and a package installer as it starts. They are half of its start, and go unused.
stand_in("asyncio", get_event_loop=event_loop)
stand_in("pyodide.webloop", _initialize_event_loop=lambda: None)
stand_in("pyodide._package_loader", SITE_PACKAGES=Nowhere(), DSO_DIR=Nowhere(), init_loaded_packages=lambda: None)

# Compiling those methods would take half of the time that importing the engine takes.
__import__("dataclasses").exec = exec_method
