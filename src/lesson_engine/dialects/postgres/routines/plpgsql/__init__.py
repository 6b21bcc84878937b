"""PL/pgSQL: control flow and variables around SQL statements, each of which runs as any other would."""
