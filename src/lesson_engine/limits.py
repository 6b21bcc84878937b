"""The limits past which a script is refused. Each is far above what a lesson or a bug report needs."""

SCRIPT_BYTES = 1_000_000
SCHEMA_BYTES = 10_000_000
LOG_BYTES = 64_000_000
"""A deadlock report or a statement log."""
SESSIONS = 64
STEPS = 50_000
NESTING = 60
"""Depth of brackets, subqueries and other nested syntax."""
ROWS = 100_000
"""Row versions in one table, and rows in one result or intermediate result."""
VALUE_CHARACTERS = 1_000_000
COMMAND_CHARACTERS = 3_000_000
"""The arguments of all of one session's backslash commands, with their variables filled in."""
WORK = 3_000_000
"""Units that one script may spend. Visiting one row costs one unit."""
SCHEMA_WORK = 20_000_000
"""Units that loading a schema may spend. They do not count against the script."""
MEMORY = 300_000_000
"""Bytes that a run may keep, its schema included, at the prices in `model.meter`."""
CALL_DEPTH = 32
"""Functions, procedures and triggers that are running inside one another."""
