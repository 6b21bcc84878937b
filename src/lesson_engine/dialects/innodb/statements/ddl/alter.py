"""ALTER TABLE.

Even an instant or online ALTER needs the table to itself for a moment, so it waits for every transaction that has used
the table. An online one needs that twice, and whoever queued behind the first wait runs in between.
"""

from typing import Literal

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SNW, SU, X
from lesson_engine.dialects.innodb.locks.waits import lock_table_name
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import AlterTable
from lesson_engine.dialects.innodb.statements.ddl import keys, tables
from lesson_engine.dialects.innodb.statements.ddl.columns import RETYPES
from lesson_engine.dialects.innodb.statements.ddl.draft import Draft, Work
from lesson_engine.dialects.innodb.statements.ddl.rebuilding import rebuilt
from lesson_engine.dialects.innodb.statements.ddl.redefinition import redefined
from lesson_engine.dialects.innodb.statements.ddl.tables import children, lock_all, parents
from lesson_engine.dialects.innodb.storage.catalog import Definition
from lesson_engine.dialects.innodb.storage.keys import layouts
from lesson_engine.model.events import TableAltered
from lesson_engine.sql.bound import Task

_NAMES: dict[Work, Literal["INSTANT", "INPLACE", "COPY"]] = {
    Work.INSTANT: "INSTANT",
    Work.INPLACE: "INPLACE",
    Work.REBUILD: "INPLACE",
    Work.COPY: "COPY",
}


def alter(run: Execution, statement: AlterTable) -> Task[int]:
    """The count is that of the rows copied, which is 0 unless the whole table was."""
    database, name = run.database, run.resolve(statement.name)
    yield from lock_all(run, [name], SU)
    old = run.definition(statement.name)
    if statement.new_name and run.resolve(statement.new_name) != name:
        yield from lock_all(run, [run.resolve(statement.new_name)], X)
        if tables.exists(run, run.resolve(statement.new_name)):
            raise ER.TABLE_EXISTS_ERROR(statement.new_name.name)
    draft, new = redefined(run, old, statement.actions)
    _require_compatible_children(draft, new)
    work, lock = _work(draft, new), draft.options.get("lock")
    blocks_writes = work == Work.COPY or (
        work != Work.INSTANT and (bool(draft.why_lock) or lock in ("shared", "exclusive"))
    )
    database.emit(TableAltered(run.name, run.step, name, _NAMES[work], blocks_writes, work >= Work.REBUILD))
    yield from lock_all(run, parents(old) | parents(new) | children(run, name), SU)
    if work == Work.COPY:
        yield from lock_all(run, [name], X if lock == "exclusive" else SNW)
    elif work != Work.INSTANT and not run.connection.locked_tables:
        ticket = yield from lock_table_name(run, name, X)
        if blocks_writes:
            yield from lock_table_name(run, name, SNW)
        database.metadata.release([] if lock == "exclusive" else [ticket])
    run.begin_writing()
    if work != Work.INSTANT and not run.in_setup:
        rebuilt(run, run.table(name), draft, new, work)  # Bad rows are found before the last wait.
    yield from lock_all(run, [name], X)
    relinked = {key.parent for key in set(old.foreign_keys) ^ set(new.foreign_keys)}
    yield from lock_all(run, relinked | children(run, name), X)
    if new != old or work >= Work.REBUILD or "auto_increment" in draft.options:
        database.put(rebuilt(run, database.tables[name], draft, new, work))
        database.written[name] = None
        tables.repoint(run, name, name, {was: now for now, was in draft.origins.items()})
    if work == Work.REBUILD and _has_fulltext(new) and not _has_fulltext(old):
        run.warn(ER.ADDS_FTS_DOC_ID())
    copied = len(database.tables[name].clustered.keys) if work == Work.COPY else 0
    if statement.new_name and run.resolve(statement.new_name) != name:
        tables.require_database(run, statement.new_name)
        tables.move(run, statement.name, statement.new_name)
    return copied


def _require_compatible_children(draft: Draft, new: Definition) -> None:
    dictionary, now = draft.run.database.dictionary, {was: name for name, was in draft.origins.items()}
    for key in (key for key in draft.run.database.references_to(new.name) if key.child != new.name):
        child = dictionary.tables[key.child]
        for own, other in zip(child.positions(key.columns), key.referenced, strict=False):
            if other in now and not keys.are_compatible(child.columns[own], new.columns[draft.existing(now[other])]):
                raise ER.FK_INCOMPATIBLE_COLUMNS(child.columns[own].name, other, key.name)


def _has_fulltext(table: Definition) -> bool:
    return any(index.method == "fulltext" for index in table.indexes)


def _least_work(draft: Draft, new: Definition) -> Work:
    old = draft.old
    was, now = (layouts(table)[0].index for table in (old, new))
    if tuple(draft.origins.get(name) for name in now.columns) != was.columns:
        draft.needs(Work.REBUILD)
        if not now.columns:
            draft.needs(Work.COPY, "Dropping a primary key is not allowed without also adding a new primary key")
    if draft.reshapes and (draft.work == Work.INPLACE or _has_fulltext(old) or old.compressed):
        draft.needs(Work.REBUILD)
    if draft.work == Work.REBUILD and _has_fulltext(old) and _has_fulltext(new):
        draft.needs(Work.COPY, "InnoDB presently supports one FULLTEXT index creation at a time")
    return Work.COPY if old.temporary or (old.lacking is None) != (new.lacking is None) else draft.work


def _work(draft: Draft, new: Definition) -> Work:
    """The cheapest way that ALGORITHM and LOCK allow."""
    work, algorithm, lock = (
        _least_work(draft, new),
        draft.options.get("algorithm"),
        draft.options.get("lock", "default"),
    )
    if algorithm == "instant" and lock != "default":
        raise ER.WRONG_USAGE("ALGORITHM=INSTANT", "LOCK=NONE/SHARED/EXCLUSIVE")
    if algorithm == "instant" and work > Work.INSTANT:
        why = "Need to rebuild the table to change column type" if draft.why_copy == RETYPES else draft.why_copy
        raise _unsupported("ALGORITHM=INSTANT", why or draft.why_lock, "ALGORITHM=COPY/INPLACE")
    if algorithm == "inplace" and work == Work.COPY:
        raise _unsupported("ALGORITHM=INPLACE", draft.why_copy, "ALGORITHM=COPY")
    if lock == "none" and algorithm == "copy":
        raise _unsupported("LOCK=NONE", "COPY algorithm requires a lock", "LOCK=SHARED")
    if lock == "none" and (work == Work.COPY or draft.why_lock):
        raise _unsupported("LOCK=NONE", draft.why_copy or draft.why_lock, "LOCK=SHARED")
    if work == Work.INSTANT and (algorithm == "inplace" or lock != "default"):
        work = Work.REBUILD if draft.reshapes else Work.INPLACE
    return Work.COPY if algorithm == "copy" else work


def _unsupported(what: str, why: str, instead: str) -> MysqlError:
    if why:
        return ER.ALTER_OPERATION_NOT_SUPPORTED_REASON(what, why, instead)
    return ER.ALTER_OPERATION_NOT_SUPPORTED(what, instead)
