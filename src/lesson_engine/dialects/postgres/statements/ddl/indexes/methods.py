"""What each index method can hold, and the storage parameters that tables take."""

from dataclasses import replace

from lesson_engine.dialects.postgres.storage.catalog import Catalog, Index, Table
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.definitions import IndexKey, Options
from lesson_engine.sql.types import ALWAYS_NULL, Type

_TEXT_CLASSES = ("text_ops", "varchar_ops", "text_pattern_ops", "varchar_pattern_ops", "bpchar_pattern_ops")
_TRIGRAM_CLASSES = (("gin", "gin_trgm_ops"), ("gist", "gist_trgm_ops"))
_ABILITIES = {
    "btree": {"unique indexes", "included columns", "multicolumn indexes", "exclusion constraints", "ASC/DESC options"},
    "hash": {"exclusion constraints"},
    "gist": {"included columns", "multicolumn indexes", "exclusion constraints"},
    "gin": {"multicolumn indexes"},
    "brin": {"multicolumn indexes"},
}
_VACUUM_PARAMETERS = words("""
    vacuum_threshold vacuum_max_threshold vacuum_scale_factor vacuum_insert_threshold vacuum_insert_scale_factor
    analyze_threshold analyze_scale_factor vacuum_cost_delay vacuum_cost_limit freeze_min_age freeze_max_age
    freeze_table_age multixact_freeze_min_age multixact_freeze_max_age multixact_freeze_table_age enabled
""")
_TABLE_PARAMETERS = {f"autovacuum_{name}" for name in _VACUUM_PARAMETERS} | words("""
    fillfactor toast_tuple_target parallel_workers log_autovacuum_min_duration vacuum_index_cleanup vacuum_truncate
    vacuum_max_eager_freeze_failure_rate
""")


def check_method(index: Index) -> None:
    if index.method == "spgist":
        raise not_modelled("SP-GiST indexes")
    if index.method not in _ABILITIES:
        raise SqlError("42704", f'access method "{index.method}" does not exist')
    needs = {
        "unique indexes": index.unique,
        "included columns": index.include,
        "multicolumn indexes": len(index.keys) > 1,
        "exclusion constraints": index.exclusion,
        "ASC/DESC options": any(index.descending),
    }
    for ability, needed in needs.items():
        if needed and ability not in _ABILITIES[index.method]:
            raise SqlError("0A000", f'access method "{index.method}" does not support {ability}')


def check_key(catalog: Catalog, method: str, key: IndexKey, type: Type) -> None:
    if type.is_opaque and type.name not in ALWAYS_NULL:
        raise not_modelled(f"the operator classes of the type {type.display}")
    if (
        key.operator_class
        and key.operator_class != f"{'enum' if type.labels else 'array' if type.is_array else type.name}_ops"
    ):
        is_text = method in ("btree", "hash") and type.category == "S" and key.operator_class in _TEXT_CLASSES
        if (method, key.operator_class) in _TRIGRAM_CLASSES and catalog.has_extension("pg_trgm"):
            is_text = type.name in ("text", "varchar", "citext")
        if not is_text and (method, type.name, key.operator_class) != ("gin", "jsonb", "jsonb_path_ops"):
            raise not_modelled(f"the operator class {key.operator_class} for {type.display} in a {method} index")
    elif not _has_default_class(catalog, method, type):
        message = f'data type {type.display} has no default operator class for access method "{method}"'
        hint = "You must specify an operator class for the index or define a default operator class for the data type."
        raise SqlError("42704", message, hint=hint)
    if key.operator in (None, "=") or (method == "gist" and key.operator in _gist_operators(type)):
        return
    if (method, key.operator, type.category) == ("btree", "&&", "R"):
        message = 'operator &&(anyrange,anyrange) is not a member of operator family "range_ops"'
        detail = "The exclusion operator must be related to the index operator class for the constraint."
        raise SqlError("42809", message, detail=detail)
    raise not_modelled(f"exclusion by {key.operator} on {type.display} in a {method} index")


def _gist_operators(type: Type) -> tuple[str, ...]:
    return ("&&", "-|-") if type.category == "R" else ("<>",)


def _has_default_class(catalog: Catalog, method: str, type: Type) -> bool:
    is_container = type.is_array or type.name in ("json", "jsonb")
    match method:
        case "gin":
            return type.name != "json" and (
                is_container or type.name == "tsvector" or (catalog.has_extension("btree_gin") and type.category != "R")
            )
        case "gist":
            return (
                type.category == "R"
                or type.name == "tsvector"
                or (catalog.has_extension("btree_gist") and not is_container)
            )
        case "brin":
            return not is_container and type.category not in "BE"
    return type.name not in ("json", "xid")


def with_options(table: Table, options: Options) -> Table:
    """Only `fillfactor` has an effect. RESET gives it no value."""
    for name, value in options:
        if name == "fillfactor":
            table = replace(table, fillfactor=100 if value is None else _fillfactor(value))
        if name == "oids" and str(value).lower() in ("false", "off", "0"):
            continue
        if name in ("oids", "user_catalog_table"):
            raise not_modelled(f"the storage parameter {name}")
        if name.removeprefix("toast.") not in _TABLE_PARAMETERS:
            raise SqlError("22023", f'unrecognized parameter "{name.removeprefix("toast.")}"')
    return table


def _fillfactor(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise not_modelled("a fillfactor that is not a whole number")
    if not 10 <= int(text) <= 100:
        message = f'value {text} out of bounds for option "fillfactor"'
        raise SqlError("22023", message, detail='Valid values are between "10" and "100".')
    return int(text)
