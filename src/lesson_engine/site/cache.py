"""Keeps what is slow to compute between builds, under `.cache/lessons`, for as long as the engine does not change."""

import hashlib
import json
import shutil
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_PACKAGE = Path(__file__).parents[1]
_NOT_THE_ENGINE = ("site", "cli", "diagnose", "verify")
_VERSIONS_KEPT = 3


@cache
def _folder() -> Path:
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        if path.relative_to(_PACKAGE).parts[0] not in _NOT_THE_ENGINE:
            digest.update(path.read_bytes())
    folder = Path.cwd() / ".cache/lessons" / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    for old in sorted(folder.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_VERSIONS_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return folder


def kept(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """For a pure function whose arguments have a faithful `repr`, and whose value is plain JSON.

    Of the site's code, it may depend only on its own file.
    """

    code = Path(function.__code__.co_filename).read_bytes()

    @wraps(function)
    def keeping(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        path = _folder() / hashlib.sha256(code + repr((function.__name__, arguments, keywords)).encode()).hexdigest()
        if not path.exists():
            text = json.dumps(function(*arguments, **keywords))
            # Another build may be reading the cache, so the file appears whole or not at all.
            with NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
                draft.write(text)
            Path(draft.name).replace(path)
        value: Value = json.loads(path.read_bytes())
        return value

    return keeping
