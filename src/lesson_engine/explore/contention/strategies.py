"""The ways in which a worker can sell one unit, as the statements that it sends."""

from dataclasses import dataclass

WORK = "-- the application's work"


@dataclass(frozen=True, slots=True)
class Strategy:
    """`read` and `write` are sent once for each row, with `#` standing for its number in psql's variables."""

    label: str
    about: str
    opening: tuple[str, ...]
    read: str | None
    write: str
    queue: bool = False
    one_at_a_time: bool = False
    """Whether it keeps all other workers out, so that the order of its rows cannot matter."""

    def program(self, rows_each: int) -> tuple[str, ...]:
        """A strategy that opens no transaction needs one after all to write two rows."""
        numbers = [""] if rows_each == 1 or self.queue else [str(row + 1) for row in range(rows_each)]
        reads = [self.read.replace("#", number) for number in numbers] if self.read else []
        writes = [self.write.replace("#", number) for number in numbers]
        if not self.opening and len(writes) == 1:
            return (*reads, WORK, *writes)
        return (*self.opening, *reads, WORK, *([] if self.opening else ["BEGIN"]), *writes, "COMMIT")

    @property
    def statements(self) -> tuple[str, ...]:
        return self.program(1)


READ = "SELECT sold AS sold# FROM items WHERE id = :id#"
WRITE = "UPDATE items SET sold = :sold# + 1 WHERE id = :id#"
CLAIM = "SELECT id AS job FROM jobs ORDER BY id LIMIT 1 FOR UPDATE"
FINISH = "DELETE FROM jobs WHERE id = :job"
STRATEGIES = {
    "none": Strategy("No lock", "Reads, works and writes back, over whatever came between.", ("BEGIN",), READ, WRITE),
    "for-update": Strategy(
        "FOR UPDATE", "Locks the row as it reads, so others wait their turn.", ("BEGIN",), f"{READ} FOR UPDATE", WRITE
    ),
    "conditional": Strategy(
        "Conditional UPDATE",
        "Reads nothing. One statement tests the row and changes it.",
        (),
        None,
        "UPDATE items SET sold = sold + 1 WHERE id = :id# AND sold < stock",
    ),
    "version": Strategy(
        "Version column",
        "Holds no lock while it works, and starts again if the row has changed.",
        (),
        "SELECT sold AS sold#, version AS version# FROM items WHERE id = :id#",
        "UPDATE items SET sold = :sold# + 1, version = version + 1 WHERE id = :id# AND version = :version#",
    ),
    "serializable": Strategy(
        "SERIALIZABLE",
        "Takes no lock of its own, and starts again when the server aborts it.",
        ("BEGIN ISOLATION LEVEL SERIALIZABLE",),
        READ,
        WRITE,
    ),
    "table-lock": Strategy(
        "Table lock",
        "Lets one worker in at a time.",
        ("BEGIN", "LOCK TABLE items IN EXCLUSIVE MODE"),
        READ,
        WRITE,
        one_at_a_time=True,
    ),
    "queue": Strategy("Queue", "Every worker waits for the same first job.", ("BEGIN",), CLAIM, FINISH, queue=True),
    "queue-skip-locked": Strategy(
        "Queue, SKIP LOCKED",
        "Each worker takes the first job that is free.",
        ("BEGIN",),
        f"{CLAIM} SKIP LOCKED",
        FINISH,
        queue=True,
    ),
}


def schema(queue: bool, rows: int) -> str:
    """The pages are left room for updates, as those of a table in use have.

    On a full page an update needs a new index entry, which conflicts with every SERIALIZABLE reader of that index page.
    """
    if queue:
        return f"CREATE TABLE jobs (id int PRIMARY KEY); INSERT INTO jobs SELECT generate_series(1, {rows})"
    return (
        "CREATE TABLE items (id int PRIMARY KEY, sold int, stock int, version int) WITH (fillfactor = 70); "
        f"INSERT INTO items SELECT n, 0, 1000000000, 0 FROM generate_series(1, {rows}) AS n"
    )
