"""Infers the tables that no input defines, from the statements' columns and from the indexes that the report names."""

import re
from collections.abc import Iterable, Sequence

from lesson_engine.diagnose.reading.deadlock import Deadlock, Field, Lock, Record, Waiter
from lesson_engine.diagnose.schema import records
from lesson_engine.diagnose.schema.dump import NAME, Definition, bare
from lesson_engine.diagnose.schema.sketches import Sketch, kind_of
from lesson_engine.diagnose.schema.tables import Key, Schema
from lesson_engine.diagnose.sql.parsing import identifier
from lesson_engine.diagnose.sql.tokens import verb
from lesson_engine.diagnose.sql.touches import Given, Touch

_FOREIGN_KEY = re.compile(rf"(?i)foreign\s+key\s*\(([^)]+)\)\s*references\s+{NAME}\s*\(([^)]+)\)")
_KEY_CHECK = re.compile(
    rf"(SELECT 1|DELETE|UPDATE)(?: FROM)? (?:ONLY )?{NAME}.* WHERE (?:\(?(?!\$){NAME}(?:::\S+)? OPERATOR|.*=\) {NAME})"
)
"""The statement by which PostgreSQL enforces a foreign key. It has the parent's column first, or the child's last."""
_UNIQUE_NAME = re.compile(r"(?i)uniq|(^|_)u[qkx]|^uk")


class Inference:
    """With `doubted`, each secondary index is unique if it seemed not to be, and the other way round."""

    def __init__(self, deadlock: Deadlock, given: Sequence[Definition], doubted: bool) -> None:
        self.sketches: dict[str, Sketch] = {}
        self.parents: dict[str, str] = {}
        """The table that each other relation of the report seems to belong to."""
        self._deadlock, self._dialect, self._doubted = deadlock, deadlock.dialect, doubted
        self._defined = {one.table for one in given}
        self._reader = Schema(deadlock.dialect)
        for one in given:
            self._add_missing_parents(one, given)

    def definitions(self, waiting: Sequence[str], others: Iterable[str]) -> list[str]:
        """`waiting` has each waiter's statement."""
        for touch in (touch for sql in [*filter(None, waiting), *others] for touch in self._reader.touches(sql)):
            if sketch := self._sketch(touch.table, touch.schema):
                sketch.touches.append(touch)
                for name, values in touch.columns.items():
                    sketch.values.setdefault(name, []).extend(values)
        locks = [
            lock for waiter in self._deadlock.waiters for lock in (waiter.wants, *waiter.holds) if lock and lock.index
        ]
        for lock in sorted(
            locks, key=lambda lock: (lock.index != "PRIMARY", -max(map(_width, lock.records), default=0))
        ):
            self._add_index(lock)
        for waiter, sql in zip(self._deadlock.waiters, waiting, strict=True):
            self._add_unseen(waiter, sql)
        for sketch in self.sketches.values():
            self._finish(sketch)
        schemas = dict.fromkeys(one.schema for one in self.sketches.values() if one.schema not in ("", "public"))
        made = [f"CREATE SCHEMA IF NOT EXISTS {identifier(name, self._dialect)}" for name in schemas]
        made += [f"USE {identifier(name, 'mysql')}" for name in schemas if self._dialect == "mysql"]
        return made + [sketch.definition(self._dialect) for sketch in self.sketches.values()]

    def _sketch(self, table: str, schema: str = "") -> Sketch | None:
        if table.lower() in self._defined or schema in ("pg_catalog", "information_schema") or table.startswith("pg_"):
            return None
        same = (one for one in self.sketches.values() if self._dialect == "mysql" and one.name.lower() == table.lower())
        return next(same, None) or self.sketches.setdefault(table, Sketch(table, schema))

    def _add_missing_parents(self, child: Definition, given: Sequence[Definition]) -> None:
        """People paste the one table that the report names, and its foreign keys lead to others."""
        created = next((one.sql for one in given if one.table == child.subject), "")
        for columns, parent, referenced in _FOREIGN_KEY.findall(child.sql):
            if sketch := self._sketch(parent.strip('"`')):
                sketch.primary = tuple(bare(name.strip()) for name in referenced.split(","))
                for name, column in zip(sketch.primary, columns.split(","), strict=False):
                    pattern = rf"[(,]\s*{re.escape(column.strip())}\s+(\w+(?: varying)?(?:\([\d, ]+\))?(?: unsigned)?)"
                    if found := re.search(pattern, created):
                        sketch.declared[name] = found[1]

    def _add_index(self, lock: Lock) -> None:
        sketch = self._sketch(lock.table)
        if not sketch or lock.index in sketch.keys or lock.index == "GEN_CLUST_INDEX":
            return
        shown = [records.key_fields(one) for one in self._records_of(lock) if not one.supremum]
        columns = [
            [fields[at] for fields in shown if at < len(fields)] for at in range(max(map(len, shown), default=0))
        ]
        if lock.index == "PRIMARY":
            sketch.primary = sketch.primary or self._named(
                sketch, columns, ["id"] * (len(columns) < 2) + sketch.searched
            )
            return
        # A secondary index's record ends with the primary key.
        own = max(len(columns) - (len(sketch.primary) or 1), 1)
        likely = [*_in_name(lock.index, sketch.values), *sketch.searched, *sketch.inserted]
        likely = [name for name in likely if not re.fullmatch(r"id|column\d+", name) and name not in sketch.primary]
        names = self._named(sketch, columns[:own], likely, lock.index) or tuple(
            _in_name(lock.index, sketch.values) or likely[:1]
        )
        if columns[own:] and not sketch.primary:
            sketch.primary = self._named(sketch, columns[own:], ["id"], taken=names)
        locks = [one for waiter in self._deadlock.waiters for one in (waiter.wants, *waiter.holds) if one]
        checks_duplicates = (
            any(one.index == lock.index and one.mode.startswith("S") for one in locks) and sketch.inserted
        )
        unique = bool(_UNIQUE_NAME.search(lock.index) or checks_duplicates)
        sketch.keys[lock.index] = Key(lock.index, names or (lock.index.lower(),), unique != self._doubted)

    def _records_of(self, lock: Lock) -> list[Record]:
        locks = (one for waiter in self._deadlock.waiters for one in (waiter.wants, *waiter.holds) if one)
        return [record for one in locks if (one.table, one.index) == (lock.table, lock.index) for record in one.records]

    def _named(
        self, sketch: Sketch, columns: list[list[Field]], likely: list[str], index: str = "", taken: Sequence[str] = ()
    ) -> tuple[str, ...]:
        """Each field is the column that a statement gives one of its values for, or else the next likely one."""
        guesses = [records.guessed_column("", fields[0]) for fields in columns]
        names = [""] * len(columns)
        for at, fields in enumerate(columns):
            texts = {records.decoded(guesses[at], field) for field in fields}
            matching = [
                name
                for name, values in sketch.values.items()
                if texts & {one.text for one in values if not one.is_operand}
            ]
            matching = [name for name in matching if not re.fullmatch(r"column\d+", name)]
            usable = [name for name in matching if name in likely or len(min(filter(None, texts), key=len)) > 2]
            names[at] = next(
                (name for name in [*likely, *usable] if name in usable and name not in [*names, *taken]), ""
            )
        for at, guess in enumerate(guesses):
            fitting = (name for name in likely if _may_be(sketch.values.get(name, []), guess.kind))
            spare = _made_up(index, names) if index else f"key_{at + 1}"
            names[at] = names[at] or next((name for name in fitting if name not in [*names, *taken]), spare)
            if guess.kind != "binary" or not any(map(kind_of, sketch.values.get(names[at], []))):
                sketch.decoded[names[at]] = guess
            sketch.values.setdefault(names[at], [])
        return tuple(names)

    def _add_unseen(self, waiter: Waiter, sql: str) -> None:
        """The keys that a wait reveals though no statement names them."""
        own = next((touch for touch in self._reader.touches(sql) if touch.writes), None) if sql else None
        sketch = self._sketch(own.table) if own else None
        relation = waiter.wants.table if waiter.wants and waiter.wants.index else waiter.context.relation
        if check := _KEY_CHECK.match(waiter.context.inner):
            other, column = self._sketch(check[2].strip('"')), (check[3] or check[4]).strip('"')
            if check[3]:
                deferred = verb(sql, self._dialect) in ("commit", "end")
                self._refer(self._likely_child(check[2].strip('"')) if deferred else sketch, other, "", deferred)
            else:
                action = {"DELETE": " ON DELETE CASCADE", "UPDATE": " ON DELETE SET NULL"}.get(check[1], "")
                self._refer(other, sketch, action, column=column)
        elif own and sketch and self._dialect == "mysql":
            touched = {touch.table.lower() for touch in self._reader.touches(sql)}
            if relation and relation.lower() not in touched and own.action == "delete":
                self._refer(self._sketch(relation), sketch, " ON DELETE CASCADE")
            elif relation and relation.lower() not in touched:
                self._refer(sketch, self._sketch(relation), "")
        elif own and sketch:
            if relation not in self.sketches and relation.lower() not in self._defined and not waiter.context.inner:
                self.parents[relation] = sketch.name
            waits_for_key = own.action == "insert" or waiter.context.action.startswith(("inserting", "checking"))
            if (
                waits_for_key
                and not own.conflict
                and not sketch.keys
                and waiter.wants
                and waiter.wants.kind == "transaction"
            ):
                written = list(own.listed or own.sets)
                sketch.keys["unique"] = Key(
                    "", tuple(_in_name(relation.removeprefix(sketch.name), written) or written[:1]), True
                )

    def _likely_child(self, parent: str) -> Sketch | None:
        inserted = (one for one in self.sketches.values() if one.inserted and one.name != parent)
        child = next(inserted, None) or self._sketch(f"{parent}_child")
        if child:
            child.touches.append(Touch(child.name, "insert", listed=("id",)))
        return child

    def _refer(
        self, child: Sketch | None, parent: Sketch | None, action: str, deferred: bool = False, column: str = ""
    ) -> None:
        if (
            not child
            or not parent
            or child is parent
            or any(parent.spelt(self._dialect) in one for one in child.foreign_keys)
        ):
            return
        parent.primary = parent.primary or tuple(parent.searched[:1] if "id" not in parent.values else ()) or ("id",)
        stem = parent.name.lower().rpartition("_")[2].removesuffix("s")
        keys = [name for name in child.values if re.search(r"(?i).id$", name)]
        indexed = [key.columns[0] for key in child.keys.values()]
        column = column or next(iter([*(name for name in keys if stem in name.lower()), *indexed, *keys]), f"{stem}_id")
        key = parent.primary[0]
        parent.values.setdefault(key, []).extend(child.values.setdefault(column, []))
        child.declared[column] = parent.type(key, self._dialect)
        child.foreign_keys.append(
            f"FOREIGN KEY ({identifier(column, self._dialect)}) REFERENCES {parent.spelt(self._dialect)} "
            f"({identifier(key, self._dialect)}){action}{' DEFERRABLE INITIALLY DEFERRED' * deferred}"
        )

    def _finish(self, sketch: Sketch) -> None:
        for touch in sketch.touches:
            for name, other, column in touch.joins:
                sketch.values[name] += [Given(one.kind, one.text) for one in other.columns.get(column, [])]
            if touch.conflict and touch.conflict != (sketch.primary or ("id",)):
                sketch.keys[" ".join(touch.conflict)] = Key("", touch.conflict, True)
        _name_positions(sketch)
        searched = tuple(sketch.searched)
        if self._dialect == "mysql" and not sketch.primary and "id" not in sketch.values and not sketch.keys:
            sketch.primary = searched  # Without an index, InnoDB would lock the whole table.
        sketch.primary = sketch.primary or ("id",)
        is_upserted = any(touch.action == "upsert" and not touch.conflict for touch in sketch.touches)
        if is_upserted and not sketch.keys and not set(sketch.primary) <= set(sketch.inserted):
            sketch.keys["unique"] = Key("first_column", tuple(sketch.inserted[:1]), True)


def _name_positions(sketch: Sketch) -> None:
    """An INSERT with no list of columns fixes their order. A value with no name there is a column named elsewhere."""
    listed = next((list(touch.listed) for touch in sketch.touches if touch.is_positional), [])
    keyed = [*sketch.primary, *(name for key in sketch.keys.values() for name in key.columns)]
    spare = [name for name in dict.fromkeys([*keyed, *sketch.values]) if name not in listed]
    for name in listed:
        kind = sketch.kind(name)
        fitting = [other for other in spare if _may_be(sketch.values.setdefault(other, []), kind)]
        if re.fullmatch(r"column\d+", name) and fitting:
            spare.remove(fitting[0])
            sketch.values[fitting[0]] += sketch.values.pop(name)
            name = fitting[0]
        sketch.order.append(name)


def _width(record: Record) -> int:
    return len(record.fields)


def _in_name(index: str, columns: Iterable[str]) -> list[str]:
    """The columns that an index is named for, in the order of its name."""
    index = f"_{index.lower()}_"
    stems = {name: re.sub("_(id|no|key)$", "", name.lower()) for name in columns if name != "id"}
    places = {name: index.rfind(f"_{stem}_") for name, stem in stems.items()}
    return sorted((name for name in places if places[name] >= 0), key=places.__getitem__)


def _made_up(index: str, known: list[str]) -> str:
    """A name for a column that only the index's own name hints at."""
    rest = re.sub(r"^(ix|idx|index|key|uq|uk|fk)_", "", index.lower())
    for name in filter(None, known):
        rest = rest.replace(name.removesuffix("_id"), "")
    return rest.strip("_") or f"key_{known.index('') + 1 if '' in known else 0}"


def _may_be(values: list[Given], kind: str) -> bool:
    kinds = set(filter(None, map(kind_of, values)))
    return not kinds or kind in kinds or (kind in ("text", "binary") and "integer" not in kinds)
