"""What a script could touch beyond its scratch database, on PostgreSQL.

The model runs a plain statement before the server does, so its reach is known. Two kinds are not so easy:

- A dump names roles, databases and tablespaces, which belong to the whole server. Those statements are left out.
- Code can build any statement as it runs, and can take a branch on the server that it did not take in the model. No
  reading of its text is safe, so such a script logs in as a scratch role that owns the scratch database and no more.
"""

import re

_COMMENTS = r"(?:\s+|--[^\n]*|/\*.*?\*/)*+"
_SERVER_OBJECT = r"(?:ROLE|USER|GROUP|DATABASE|TABLESPACE|SUBSCRIPTION|SYSTEM)\b"
_SERVER_WIDE = re.compile(
    rf"""{_COMMENTS}(?:
        (?P<verb>GRANT|REVOKE|COMMENT(?=\s+ON\s+{_SERVER_OBJECT})|(?:REASSIGN|DROP)\s+OWNED|SECURITY\s+LABEL)\b
        | (?P<set>SET|RESET)\s+(?:(?:SESSION|LOCAL)\s+)?(?:ROLE|SESSION\s+AUTHORIZATION)\b
        | (?P<command>(?:CREATE|ALTER|DROP)\s+{_SERVER_OBJECT}|ALTER\s+DEFAULT\s+PRIVILEGES)
        | (?P<owner>ALTER\s+(?:MATERIALIZED\s+)?\w+)\s[^;]*\sOWNER\s+TO\s
    )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_CODE = re.compile(
    rf"\b(function|procedure|language|rule|server|load|copy)\b|\bdo\b{_COMMENTS}(\$|e?'|u&')", re.IGNORECASE | re.DOTALL
)
SETTINGS_OF_A_SCRATCH_ROLE = (
    "deadlock_timeout",
    "log_lock_waits",
    "log_lock_failures",
    "log_min_messages",
    "lc_messages",
    "session_replication_role",
)
"""A superuser's settings that the scratch role may change, since each ends with its session."""


def tag_if_server_wide(statement: str) -> str | None:
    """The command tag of a statement that is left out."""
    found = _SERVER_WIDE.match(statement)
    if found is None or found.lastgroup is None:
        return None
    tag = " ".join(found[found.lastgroup].upper().split())
    return re.sub("USER|GROUP", "ROLE", tag)


def may_hold_code(script: str) -> bool:
    """It errs towards yes, which costs only a new role."""
    return bool(_CODE.search(script))
