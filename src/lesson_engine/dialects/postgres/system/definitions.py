"""The catalogs and views that describe the schema, which install scripts and migrations ask before they change it.

They list the script's own objects, and not the server's. A column with no type here is one that the model lacks.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lesson_engine.dialects.postgres import database
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.opaque.kept import Kept
from lesson_engine.dialects.postgres.storage import catalog
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Table, View
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.types import BY_NAME, Type

Record = dict[str, Any]
Records = Callable[[Backend], Iterable[Record]]
_ACTIONS = {"no action": "a", "restrict": "r", "cascade": "c", "set null": "n", "set default": "d"}
_CONSTRAINT_TYPES = {"p": "PRIMARY KEY", "u": "UNIQUE", "f": "FOREIGN KEY", "c": "CHECK", "n": "CHECK"}
_PREDEFINED_ROLES = ("pg_monitor", "pg_read_all_data", "pg_write_all_data", "pg_read_all_stats", "pg_database_owner")


def queried_catalog(reader: Backend, *kinds: str) -> Catalog:
    """A query reads the catalogs through its snapshot, though names are always looked up in the latest.

    An opaque object of one of these `kinds` would be missing from the answer. Only set-up, which made it, may ask then.
    """
    transaction = reader.current
    seen = transaction.catalog.changed(transaction.changes) if transaction.catalog else reader.catalog
    for kept in seen.every(Kept) if reader.name else ():
        if kept.opaque.kind in kinds:
            raise kept.opaque.refusal()
    return seen


def _namespace(seen: Catalog, found: catalog.Definition) -> int | None:
    return next((one.oid for one in seen.named("", found.schema) if isinstance(one, catalog.Schema)), None)


def _extensions(reader: Backend) -> Iterator[Record]:
    seen = queried_catalog(reader)
    yield {"oid": 1, "extname": "plpgsql"}
    yield from ({"oid": one.oid, "extname": one.name} for one in seen.every(catalog.Extension))
    yield from ({"oid": one.oid, "extname": one.name} for one in seen.every(Kept) if one.opaque.kind == "extension")


def _types(reader: Backend) -> Iterator[Record]:
    seen = queried_catalog(reader, "table")
    for found in seen.every(catalog.Definition):
        if isinstance(found, catalog.UserType | Table | View):
            kind = _type_kind(found.type) if isinstance(found, catalog.UserType) else "c"
            yield {
                "oid": found.oid,
                "typname": found.name,
                "typnamespace": _namespace(seen, found),
                "typtype": kind,
                "typrelid": found.oid if kind == "c" else 0,
            }


def _type_kind(type: Type) -> str:
    return "d" if type.domain else {"E": "e", "C": "c"}.get(type.category, "b")


def _labels(reader: Backend) -> Iterator[Record]:
    for enum in queried_catalog(reader).every(catalog.Enum):
        yield from ({"enumtypid": enum.oid, "enumlabel": label} for label in enum.type.labels)


def _relations(reader: Backend) -> list[Table | View]:
    seen = queried_catalog(reader, "table", "view", "foreign table", "ALTER TABLE")
    return [found for found in seen.every(catalog.Definition) if isinstance(found, Table | View)]


def _tables(reader: Backend) -> Iterator[Record]:
    for found in _relations(reader):
        if isinstance(found, View) or not found.view:
            kind = "VIEW" if isinstance(found, View) else "BASE TABLE"
            yield {
                "table_catalog": database.NAME,
                "table_schema": found.schema,
                "table_name": found.name,
                "table_type": kind,
            }


def _of_kind(column: str, test: Callable[[Table | View], bool]) -> Records:
    return lambda reader: ({"schemaname": one.schema, column: one.name} for one in _relations(reader) if test(one))


def _columns(reader: Backend) -> Iterator[Record]:
    for found in _relations(reader):
        for column in found.columns:
            type = column.type.domain.underlying if column.type.domain else column.type
            is_built_in = type.name in BY_NAME and not type.fields
            yield {
                **{"table_catalog": database.NAME, "table_schema": found.schema, "table_name": found.name},
                **{"column_name": column.name, "is_nullable": "NO" if column.not_null else "YES"},
                "data_type": "ARRAY" if type.is_array else type.display if is_built_in else "USER-DEFINED",
                "character_maximum_length": type.modifiers[0] if type.category == "S" and type.modifiers else None,
                "udt_name": type.display if type.fields else type.name,
                "is_identity": "YES" if column.identity else "NO",
                **{"attrelid": found.oid, "attname": column.name, "attnotnull": column.not_null, "attisdropped": False},
            }


def _attributes(reader: Backend) -> Iterator[Record]:
    yield from _columns(reader)
    for found in queried_catalog(reader).every(catalog.UserType):
        for name, _ in found.type.fields:
            yield {"attrelid": found.oid, "attname": name, "attnotnull": False, "attisdropped": False}


def _indexes(reader: Backend) -> Iterator[Record]:
    seen = queried_catalog(reader, "table")
    for index in seen.every(catalog.Index):
        yield {"schemaname": index.schema, "tablename": seen.table(index.table).name, "indexname": index.name}


def _constraints(reader: Backend) -> Iterator[Record]:
    seen = queried_catalog(reader, "table", "ALTER TABLE")
    for table in seen.every(Table):
        common: Record = {
            "conrelid": table.oid,
            "connamespace": _namespace(seen, table),
            "confrelid": 0,
            "convalidated": True,
        }
        common |= {"table_schema": table.schema, "constraint_schema": table.schema, "table_name": table.name}
        for name, kind, details in _constraints_of(seen, table):
            spelt = {"constraint_name": name, "constraint_type": _CONSTRAINT_TYPES.get(kind)}
            yield common | {"conname": name, "contype": kind, "condeferrable": False} | spelt | details


def _constraints_of(seen: Catalog, table: Table) -> Iterator[tuple[str, str, Record]]:
    yield from ((check.name, "c", {"convalidated": check.valid}) for check in table.checks)
    yield from ((one.not_null_name, "n", {"convalidated": one.not_null_valid}) for one in table.columns if one.not_null)
    for index in seen.indexes(table.oid):
        if index.constraint:
            yield (
                index.name,
                "p" if index.primary else "x" if index.exclusion else "u",
                {"condeferrable": index.deferrable},
            )
    for key in seen.foreign_keys(table.oid):
        details = {"confrelid": key.parent, "convalidated": key.valid, "condeferrable": key.deferrable}
        yield key.name, "f", details | {"confdeltype": _ACTIONS[key.on_delete], "confupdtype": _ACTIONS[key.on_update]}


def _schemas(reader: Backend) -> Iterator[Record]:
    return ({"schema_name": schema.name} for schema in queried_catalog(reader).every(catalog.Schema))


def _sequences(reader: Backend) -> Iterator[Record]:
    return (
        {"schemaname": one.schema, "sequencename": one.name} for one in queried_catalog(reader).every(catalog.Sequence)
    )


def _in_set_up(what: str, records: Iterable[Record]) -> Records:
    """Set-up asks whether a role or a policy exists only in order to create it, and neither decides anything."""

    def read(reader: Backend) -> Iterable[Record]:
        if reader.name:
            raise not_modelled(what)
        return records

    return read


_ROLES = _in_set_up("roles", [{"rolname": name, "usename": name} for name in (database.USER, *_PREDEFINED_ROLES)])

VIEWS: dict[str, tuple[Records, str]] = {
    "pg_extension": (
        _extensions,
        "oid:oid extname:name extowner extnamespace extrelocatable extversion extconfig extcondition",
    ),
    "pg_type": (
        _types,
        """oid:oid typname:name typnamespace:oid typowner typlen typbyval typtype:char typcategory typispreferred
        typisdefined typdelim typrelid:oid typsubscript typelem typarray typinput typoutput typreceive typsend
        typmodin typmodout typanalyze typalign typstorage typnotnull typbasetype typtypmod typndims typcollation
        typdefaultbin typdefault typacl""",
    ),
    "pg_enum": (_labels, "oid enumtypid:oid enumsortorder enumlabel:name"),
    "pg_attribute": (
        _attributes,
        """attrelid:oid attname:name atttypid attlen attnum atttypmod attndims attbyval attalign attstorage
        attcompression attnotnull:bool atthasdef atthasmissing attidentity attgenerated attisdropped:bool
        attislocal attinhcount attcollation attstattarget attacl attoptions attfdwoptions attmissingval""",
    ),
    "pg_constraint": (
        _constraints,
        """oid conname:name connamespace:oid contype:char condeferrable:bool condeferred conenforced
        convalidated:bool conrelid:oid contypid conindid conparentid confrelid:oid confupdtype:char
        confdeltype:char confmatchtype conislocal coninhcount connoinherit conperiod conkey confkey conpfeqop
        conppeqop conffeqop confdelsetcols conexclop conbin""",
    ),
    "pg_tables": (
        _of_kind("tablename", lambda one: isinstance(one, Table) and not one.view),
        "schemaname:name tablename:name tableowner tablespace hasindexes hasrules hastriggers rowsecurity",
    ),
    "pg_views": (
        _of_kind("viewname", lambda one: isinstance(one, View)),
        "schemaname:name viewname:name viewowner definition",
    ),
    "pg_matviews": (
        _of_kind("matviewname", lambda one: isinstance(one, Table) and bool(one.view)),
        "schemaname:name matviewname:name matviewowner tablespace hasindexes ispopulated definition",
    ),
    "pg_indexes": (_indexes, "schemaname:name tablename:name indexname:name tablespace indexdef"),
    "pg_sequences": (
        _sequences,
        """schemaname:name sequencename:name sequenceowner data_type start_value min_value max_value increment_by
        cycle cache_size last_value""",
    ),
    "pg_roles": (
        _ROLES,
        """rolname:name rolsuper rolinherit rolcreaterole rolcreatedb rolcanlogin rolreplication rolconnlimit
        rolpassword rolvaliduntil rolbypassrls rolconfig oid""",
    ),
    "pg_user": (_ROLES, "usename:name usesysid usecreatedb usesuper userepl usebypassrls passwd valuntil useconfig"),
    "pg_policies": (
        _in_set_up("row security", []),
        "schemaname:name tablename:name policyname:name permissive roles cmd qual with_check",
    ),
    "information_schema.schemata": (
        _schemas,
        """catalog_name schema_name:name schema_owner default_character_set_catalog default_character_set_schema
        default_character_set_name sql_path""",
    ),
    "information_schema.tables": (
        _tables,
        """table_catalog:name table_schema:name table_name:name table_type:varchar self_referencing_column_name
        reference_generation user_defined_type_catalog user_defined_type_schema user_defined_type_name
        is_insertable_into is_typed commit_action""",
    ),
    "information_schema.columns": (
        _columns,
        """table_catalog:name table_schema:name table_name:name column_name:name ordinal_position column_default
        is_nullable:varchar data_type:varchar character_maximum_length:int4 character_octet_length
        numeric_precision numeric_precision_radix numeric_scale datetime_precision interval_type
        interval_precision character_set_catalog character_set_schema character_set_name collation_catalog
        collation_schema collation_name domain_catalog domain_schema domain_name udt_catalog udt_schema
        udt_name:name scope_catalog scope_schema scope_name maximum_cardinality dtd_identifier is_self_referencing
        is_identity:varchar identity_generation identity_start identity_increment identity_maximum
        identity_minimum identity_cycle is_generated generation_expression is_updatable""",
    ),
    "information_schema.table_constraints": (
        lambda reader: (record for record in _constraints(reader) if record["constraint_type"]),
        """constraint_catalog constraint_schema:name constraint_name:name table_catalog table_schema:name
        table_name:name constraint_type:varchar is_deferrable initially_deferred enforced nulls_distinct""",
    ),
}
