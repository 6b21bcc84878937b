"""Undoes what terminals, log shippers and issue trackers do to a log on its way to the reader."""

import csv
import html
import json
import re
from contextlib import suppress

TIME = r"\d{4}-\d\d-\d\d[ T] ?\d\d?:\d\d:\d\d"

_COLOUR = re.compile(r"(?:\x1b|\\e|\\u001b)?\[\d{1,2}(?:;\d{1,2}){0,3}m")
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "", '\\"': '"', "\\\\": "\\"}
_ESCAPED_REPORT = re.compile(r"\\n(?:\\t|\s)?(?:DETAIL:|Process \d|\*\*\* )")
_CSV_RECORD = re.compile(rf"^{TIME}[^,\n]{{0,20}},", re.MULTILINE)
_CSV_COLUMNS = {"timestamp": 0, "pid": 3, "error_severity": 11, "message": 13, "detail": 14, "context": 18}
_CSV_STATEMENT = 19


def around(text: str, start: int, end: int) -> str:
    """That part of the text, widened to whole lines where a line's end is near."""
    start, end = max(start, 0), min(end, len(text))
    first = text.rfind("\n", max(start - 10_000, 0), start)
    last = text.find("\n", end, end + 10_000)
    return text[first + 1 if first >= 0 else start : last if last >= 0 else end]


def plain(text: str) -> str:
    """The text as a server's stderr or a terminal would have shown it."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").replace("\ufeff", "").replace("\0", "")
    text = _COLOUR.sub("", text).replace("#012", "\n").replace("#011", "\t")
    if re.search("&(quot|#0?39|#x27);", text):
        text = html.unescape(text)
    return "\n".join(map(_plain_line, _from_csv(text).split("\n")))


def without_prefix(text: str, marker: re.Pattern[str]) -> str:
    """Strip from each line what stands before `marker`, which the server prints at the start of a line.

    That is a quotation mark, a container's name or syslog's header. Its numbers may differ from line to line.
    """
    found = marker.search(text)
    prefix = text[text.rfind("\n", 0, found.start()) + 1 : found.start()].rstrip() if found else ""
    if not prefix or len(prefix) > 160:
        return text
    pattern = r"\d++".join(map(re.escape, re.split(r"\d+", prefix)))
    stripped, lines = re.subn(f"(?m)^{pattern} ?", "", text)
    return stripped if lines > 2 else text


def _plain_line(line: str) -> str:
    start = line.find('{"')
    if start >= 0 and '"error_severity"' in line:
        with suppress(ValueError, RecursionError):
            return _entry(json.JSONDecoder().raw_decode(line, start)[0])
    if _ESCAPED_REPORT.search(line):
        line = re.sub(r'(?<!\\)",\s*"(\w+)":\s*"', lambda key: f"\n{key[1].upper()}:  ", line)
        line = re.sub(r'(?<!\\)"\s*(?:,\s*"\w+":|}).*', "", line)
        return re.sub(r'\\[ntr"\\]', lambda escape: _ESCAPES[escape[0]], line)
    return line


def _from_csv(text: str) -> str:
    starts = [found.start() for found in _CSV_RECORD.finditer(text)]
    parts = [text[: starts[0]] if starts else text]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        record = text[start:end]
        with suppress(csv.Error):
            columns = next(csv.reader([record.strip()]))
            if len(columns) > _CSV_COLUMNS["message"] and columns[_CSV_COLUMNS["pid"]].isdigit():
                columns += [""] * _CSV_STATEMENT
                named = {name: columns[at] for name, at in _CSV_COLUMNS.items()}
                record = _entry({**named, "statement": columns[_CSV_STATEMENT]}) + "\n"
        parts.append(record)
    return "".join(parts)


def _entry(fields: dict[str, object]) -> str:
    """An entry of PostgreSQL's jsonlog or csvlog, as stderr has it."""
    prefix = f"{fields.get('timestamp', '')} [{fields.get('pid', '')}]"
    parts = [(str(fields.get("error_severity")), fields.get("message"))]
    parts += [(name.upper(), fields.get(name)) for name in ("detail", "context", "statement")]
    return "\n".join(f"{prefix} {label}:  {text}".replace("\n", "\n\t") for label, text in parts if text)
