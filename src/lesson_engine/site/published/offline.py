"""Writes the service worker, with the list of this deployment's files in front of its code."""

import base64
import hashlib
import json
from pathlib import Path

_KEPT_SUFFIXES = {".html", ".css", ".js", ".json", ".svg", ".png", ".woff2"}
_UNUSED = "assets/javascripts/lunr/"
"""The theme ships search stemmers for other languages."""


def write_service_worker(site: Path, engine: list[str], code: str) -> None:
    """Each file of the lessons is listed with its hash, so a copy from another deployment is never kept."""
    lessons = {}
    for path in sorted(site.rglob("*")):
        name = path.relative_to(site).as_posix()
        if (
            path.suffix in _KEPT_SUFFIXES
            and name not in (*engine, "404.html", "service-worker.js")
            and not name.startswith(_UNUSED)
        ):
            digest = base64.b64encode(hashlib.sha256(path.read_bytes()).digest()).decode()
            lessons[name.removesuffix("index.html")] = f"sha256-{digest}"
    version = hashlib.sha256(json.dumps([lessons, engine]).encode()).hexdigest()[:16]
    build = json.dumps({"version": version, "lessons": lessons, "engine": engine})
    (site / "service-worker.js").write_text(f"const BUILD = {build};\n{code}", encoding="utf-8")
