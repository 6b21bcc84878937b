"""Source files that pages quote in sections, and that readers also download whole."""

import re

from mkdocs.structure.files import Files

_SECTION_MARKER = re.compile(r"^.*--8<-- \[(?:start|end):.*\n", re.MULTILINE)


def remove_section_markers(files: Files) -> None:
    for file in files:
        if file.src_uri.endswith((".py", ".mjs")):
            file.content_string = _SECTION_MARKER.sub("", file.content_string)
