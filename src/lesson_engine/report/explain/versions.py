"""What a statement made of a row that had changed since its snapshot."""

from lesson_engine.model.events import RowMoved, RowRechecked, UpdateConflict
from lesson_engine.report import wording
from lesson_engine.report.explain.facts import Explanation, Facts

_NO_LONGER_MATCHES = {
    "alone": "It no longer matches, and is dropped.",
    "join": (
        "Beside the rows that it was first joined to, it no longer matches, and is dropped. The second check looks "
        "for no other partner, though a new statement would."
    ),
    "merge": "It no longer matches its source row, so MERGE goes on to its WHEN NOT MATCHED clauses.",
}


def second_check(facts: Facts, event: RowRechecked) -> Explanation:
    writer, place = facts.writer(event.writer, event.writer_step, event.target), wording.places([event.target])
    if event.verdict == "deleted":
        what = "goes on as if it had found no such row" if event.setting == "merge" else "drops the row"
        return Explanation(f"{writer} deleted {place}, so {event.session} {what}.", "The second check")
    verdict = "It still matches." if event.verdict == "kept" else _NO_LONGER_MATCHES[event.setting]
    if event.read_elsewhere:
        verdict += (
            f" The statement's other read of {event.target.table} still answers from the snapshot, which does not "
            "show that change."
        )
    text = f"{writer} changed {place}, so {event.session} checks the new version again. {verdict}"
    return Explanation(text, "The second check")


def row_moved(facts: Facts, event: RowMoved) -> Explanation:
    writer = facts.writer(event.writer, event.writer_step, event.target)
    return Explanation(
        f"{writer} moved {wording.places([event.target])} to another "
        f"partition. {event.session} cannot follow it there, so even at READ COMMITTED it must retry its transaction.",
        "Partitions",
    )


def update_conflict(facts: Facts, event: UpdateConflict) -> Explanation:
    return Explanation(
        f"{facts.writer(event.writer, event.writer_step, event.target)} changed {wording.places([event.target])}, and "
        f"{event.writer} committed after {event.session} took its snapshot in step {event.snapshot_step}. At this "
        f"level {event.session} may not move on to the newer version, so it must retry its whole transaction.",
        "Serialization failures",
    )
