"""MySQL's grammar, as the rules of the shared parser that it spells differently. Each file adds one topic."""

from lesson_engine.dialects.innodb.sql.parser.statements import parse, read

__all__ = ["parse", "read"]
