"""`pg_settings`. The model has only some of the settings, so a query must name those that it wants."""

from collections.abc import Iterator, Sequence

from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.system.configuration import shown_setting
from lesson_engine.dialects.postgres.system.settings import COLUMN_NAMES, SETTINGS
from lesson_engine.executor.conditions import restrictions
from lesson_engine.executor.plan import LACKING, Condition, Item, Relation, Restriction, Row
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import evaluate_all, on_own_frame
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import ColumnRef
from lesson_engine.sql.types import TEXT, array_of

_LACKING_COLUMNS = """category short_desc extra_desc context vartype source min_val max_val enumvals boot_val reset_val
sourcefile sourceline pending_restart"""
_HIDDEN = words("default_with_oids")
"""SHOW knows it, but the view leaves it out."""
_UNITS = {
    **{name: "ms" for name in SETTINGS if name.endswith("_timeout")},
    **dict.fromkeys(["work_mem", "maintenance_work_mem"], "kB"),
    **dict.fromkeys(["min_parallel_table_scan_size", "min_parallel_index_scan_size"], "8kB"),
}
_SIZES = {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000, "d": 86_400_000}
_SIZES |= {"kB": 1, "8kB": 8, "MB": 1024, "GB": 1024**2}


def _in_unit(shown: str, unit: str) -> str:
    """SHOW picks the largest unit that fits, and the view keeps to one."""
    suffix = shown.lstrip("0123456789")
    return str(int(shown.removesuffix(suffix)) * _SIZES[suffix or unit] // _SIZES[unit])


def relation() -> Relation:
    named: list[Restriction] = []

    def narrow(item: Item, conditions: Sequence[Condition]) -> list[Condition]:
        key = ColumnRef(item.columns[0][0])
        for condition in (one for one in conditions if not one.volatile):
            found = restrictions(condition.node, condition.scope, item, frozenset())
            named.extend(one for one in found if one.key == key and one.operator in ("=", "any"))
        return []

    def rows(run: Execution) -> Iterator[Wait | Row]:
        if not named:
            raise not_modelled("pg_settings without WHERE name = … or WHERE name IN (…)")
        is_array = named[0].operator == "any"
        texts = [POSTGRES.coerce(one, array_of(TEXT) if is_array else TEXT, "explicit") for one in named[0].values]
        values = yield from evaluate_all(filter(None, texts), run)
        wanted = (values[0] or ()) if is_array else values
        for name in sorted({name.lower() for name in wanted if name is not None} - _HIDDEN):
            if name not in SETTINGS:
                raise not_modelled(f'a row of pg_settings for "{name}"')
            shown, unit = shown_setting(run.backend, name), _UNITS.get(name)
            yield COLUMN_NAMES.get(name, name), _in_unit(shown, unit) if unit else shown, unit, *[None] * len(lacking)

    lacking = [(name, LACKING) for name in _LACKING_COLUMNS.split()]
    columns = (("name", TEXT), ("setting", TEXT), ("unit", TEXT), *lacking)
    return Relation(columns, rows=on_own_frame(rows), narrow=narrow)
