"""Takes out of the engine's wheel what only people and type checkers read. That is a third of its bytecode."""

import ast
import zipfile
from pathlib import Path

_FOR_THE_BUILD = "lesson_engine/site/"


def make_lean(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as built:
        files = {path: built.read(path) for path in built.namelist() if not path.startswith(_FOR_THE_BUILD)}
    with zipfile.ZipFile(wheel, "w") as lean:
        for path, content in files.items():
            lean.writestr(zipfile.ZipInfo(path), lean_source(content) if path.endswith(".py") else content)


def lean_source(source: bytes) -> str:
    """A class keeps its annotations, which are a dataclass's fields. As text they cost no code to evaluate them."""
    module = ast.parse(source)
    _strip(module)
    return f"from __future__ import annotations\n{ast.unparse(module)}"


def _strip(block: ast.Module | ast.ClassDef | ast.FunctionDef) -> None:
    block.body = [statement for statement in block.body if not _is_docstring(statement)] or [ast.Pass()]
    if isinstance(block, ast.ClassDef):
        # Without a docstring, `dataclasses` slowly writes one from the signature.
        block.body.insert(0, ast.Expr(ast.Constant(block.name)))
    elif isinstance(block, ast.FunctionDef):
        block.returns = None
        for argument in ast.iter_child_nodes(block.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
    for statement in block.body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef):
            _strip(statement)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
